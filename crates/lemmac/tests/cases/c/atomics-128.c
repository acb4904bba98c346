// run: all
#include <stdio.h>

static __int128 cell = (__int128)1 << 100 | ~0ul;

static void show(__int128 value) { printf("%016lx%016lx\n", (long)(value >> 64), (long)value); }

int main(void) {
  show(__atomic_fetch_add(&cell, 1, __ATOMIC_SEQ_CST));
  show(__atomic_exchange_n(&cell, -5, __ATOMIC_ACQUIRE));
  __int128 expected = (unsigned long)-5;
  for (int round = 0; round < 2; round++) {
    show(__atomic_compare_exchange_n(&cell, &expected, (__int128)7 << 64, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    show(expected);
  }
  __atomic_store_n(&cell, __atomic_load_n(&cell, __ATOMIC_ACQUIRE) - 1, __ATOMIC_RELEASE);
  show(cell);
}

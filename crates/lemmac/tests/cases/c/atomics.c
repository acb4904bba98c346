// run: all
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 5000 };

static atomic_uchar bytes;
static atomic_ushort halves;
static atomic_int words, by_exchange;
static atomic_long doubles;
static _Atomic double fraction;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static long guarded;

static void *work(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    atomic_fetch_add_explicit(&bytes, 1, memory_order_relaxed);
    atomic_fetch_sub_explicit(&halves, 3, memory_order_acquire);
    atomic_fetch_add_explicit(&words, round, memory_order_release);
    doubles += 1L << 33;
    fraction += 0.5;
    int seen = atomic_load_explicit(&by_exchange, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&by_exchange, &seen, seen + 2)) {}
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    guarded++;
    atomic_flag_clear_explicit(&lock, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
  }
  return unused;
}

// Negative operands show whether narrow values are extended before they are compared.
#define SHOW(RESULT) printf("%ld ", (long)(RESULT));
#define EVERY_OPERATION(T)                                                                           \
  {                                                                                                  \
    static T cells[3] = {1, -100, 1};                                                                \
    T *cell = &cells[1], expected = 5;                                                               \
    SHOW(__atomic_fetch_and(cell, -7, __ATOMIC_RELAXED)) SHOW(__atomic_fetch_or(cell, 33, __ATOMIC_ACQUIRE))   \
    SHOW(__atomic_xor_fetch(cell, 85, __ATOMIC_RELEASE)) SHOW(__atomic_fetch_nand(cell, 60, __ATOMIC_ACQ_REL)) \
    SHOW(__atomic_fetch_max(cell, (T)9, __ATOMIC_SEQ_CST)) SHOW(__atomic_fetch_min(cell, (T)-9, __ATOMIC_SEQ_CST)) \
    SHOW(__atomic_exchange_n(cell, -2, __ATOMIC_SEQ_CST))                                            \
    SHOW(__atomic_compare_exchange_n(cell, &expected, 6, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) SHOW(expected) \
    SHOW(__atomic_compare_exchange_n(cell, &expected, -6, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))    \
    SHOW(__atomic_load_n(cell, __ATOMIC_ACQUIRE))                                                    \
    __atomic_store_n(cell, 0, __ATOMIC_RELEASE);                                                     \
    SHOW(cells[0] + cells[1] + cells[2]) puts(#T);                                                   \
  }

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], 0, work, 0);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
  printf("%d %d %d %ld %g %d %ld\n", bytes, halves, words, doubles, fraction, by_exchange, guarded);
  EVERY_OPERATION(signed char) EVERY_OPERATION(unsigned char) EVERY_OPERATION(short) EVERY_OPERATION(unsigned short)
  EVERY_OPERATION(int) EVERY_OPERATION(unsigned) EVERY_OPERATION(long) EVERY_OPERATION(unsigned long)
}

// run: clang-22 -O0 | compile -O0
// run: compile -O2
// TBZ reaches 32 KiB, and CBZ and B.cond 1 MiB. The bodies here are longer, forwards and backwards.
#include <stdio.h>

static volatile long sink;

// Each store is at least five instructions, of which four make its constant.
#define STORE(N) sink = 0x1234567800000000 + (N) * 0x0000000300050007;
#define STORES_4 STORE(__COUNTER__) STORE(__COUNTER__) STORE(__COUNTER__) STORE(__COUNTER__)
#define STORES_16 STORES_4 STORES_4 STORES_4 STORES_4
#define STORES_64 STORES_16 STORES_16 STORES_16 STORES_16
#define STORES_256 STORES_64 STORES_64 STORES_64 STORES_64
#define STORES_2K STORES_256 STORES_256 STORES_256 STORES_256 STORES_256 STORES_256 STORES_256 STORES_256
#define STORES_8K STORES_2K STORES_2K STORES_2K STORES_2K

__attribute__((noinline)) int past_bit_test(int flags) {
  int rounds = 0;
  do {
    if (flags & 4) { STORES_2K rounds += 10; }
    rounds++;
  } while ((flags >>= 1) & 1);
  return rounds;
}

__attribute__((noinline)) int past_condition(long count, long limit) {
  int rounds = 0;
  while (count != 0) {
    if (count < limit) { STORES_8K STORES_8K STORES_8K STORES_8K STORES_8K STORES_8K STORES_8K rounds += 10; }
    switch (count--) {
    case 1: rounds += 3; case 2: rounds *= 2; break; case 3: rounds ^= 5; case 4: rounds += 7; break; case 5: return -1;
    }
  }
  return rounds;
}

int main(void) {
  for (int flags = 0; flags < 16; flags += 3) printf("%d %lx\n", past_bit_test(flags), sink);
  for (int count = 0; count < 6; count++) printf("%d %lx\n", past_condition(count, 3), sink);
}

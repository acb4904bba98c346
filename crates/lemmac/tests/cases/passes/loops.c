// What looks invariant but is guarded or overwritten, nested loops that share blocks, and loops that unroll.
// run: all
// run: opt -O3
#include <stdio.h>

static int total, scale = 3;
int history[8];

__attribute__((noinline)) void accumulate(int *out, const int *step, const int *rare, int divisor, int count) {
  for (int index = 0; index < count; index++) {
    *out += *step * scale;
    if (rare) *out += *rare;
    if (divisor) *out ^= 1000 / divisor;
  }
}

__attribute__((noinline)) void carried(int count, int slot) {
  for (int outer = 0; outer < count; outer++) {
    for (int inner = 0; inner < outer; inner++)
      if (inner & 1) total += inner;
    history[2] += total;
    history[slot] ^= outer;
  }
}

__attribute__((noinline)) static void bump(int *counter) { ++*counter; }

__attribute__((noinline)) int shared_blocks(int left, int right) {
  int steps = 0;
  while (left < 20)
    while (bump(&total), left++ < right) {
      if (total % 3 == 0) continue;
      steps += left;
    }
  while (right > 0) right -= 3;
  return steps * 100 + left + right;
}

__attribute__((noinline)) int unrolled(int seed) {
  int values[4], sum = 0;
  for (int index = 0; index < 4; index++) values[index] = seed << index;
  for (int index = 3; index >= 0; index--) sum = sum * 5 + values[index];
  for (unsigned char bit = 1; bit; bit <<= 1) sum += seed & bit;
  return sum;
}

int main(void) {
  for (int count = 0; count < 7; count++) {
    int value = count, step = 2;
    accumulate(&value, count ? &step : 0, 0, 0, count);
    accumulate(&value, &value, &value, count, count);
    carried(count, count);
    printf("%d %d %d %d\n", value, history[2], shared_blocks(count, 4 * count), unrolled(37 * count));
  }
}

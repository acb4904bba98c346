// A sum in memory is stored when its loop ends, unless the loop can see it, or may not store at all.
// run: all
#include <stdio.h>

void summed(long *sum, const int *numbers, int count) { do *sum += numbers[--count]; while (count); }

void nested(long *sum, const int *numbers, int count) {
  for (int row = 0; row < count; row++)
    for (int column = 0; column <= row; column++) {
      *sum += numbers[column];
      if (*sum == 17) return;
    }
}

void seen(int *sum, const int *numbers, int count) { for (int i = 0; i < count; i++) *sum += numbers[i]; }

void seen_by_the_outer_loop(long *sum, const int *numbers, long *copies, int count) {
  for (int row = 0; row < count; row++) {
    for (int column = 0; column <= row; column++) *sum += numbers[column];
    copies[row] = 2 * copies[3];
  }
}

void seldom_stored(long *least, const int *numbers, int count) {
  for (int i = 0; i < count; i++)
    if (numbers[i] < *least) *least = numbers[i];
}

int main(void) {
  static volatile int count = 5;
  static const long read_only = 0;
  static long *volatile unwritable = (long *)&read_only;
  int numbers[] = {3, 1, 4, 1, 5};
  long sums[5] = {0};
  summed(sums, numbers, count), nested(sums + 1, numbers, count), nested(sums + 2, numbers + 1, count - 1);
  printf("%ld %ld %ld", sums[0], sums[1], sums[2]);
  seen_by_the_outer_loop(sums + count - 2, numbers, sums, count), seldom_stored(unwritable, numbers, count);
  seen(numbers + count - 3, numbers, count);
  for (int i = 0; i < 5; i++) printf(" %ld %d", sums[i], numbers[i]);
}

// Two bounds on one counter become one test, and an offset leaves its loop.
// check: opt -O2
// run: all
#include <stdio.h>

// want: @llvm.smin
int common_length(const char *a, const char *b, int limit) {
  int i = 0;
  while (i < limit && i < 9 && a[i] == b[i]) i++;
  return i;
}

// want: @llvm.umax
unsigned downwards(const char *a, unsigned i, unsigned low, unsigned lower) {
  while (i > low && i > lower && a[i] != 'c') i--;
  return i;
}

// want no: @llvm.[su]min
int told_apart(const char *a, int first, int second) {
  for (int i = 0;; i++) {
    if (i >= first) return -1;
    if (i >= second) return -2;
    if (a[i] == 'e') return i;
  }
}

struct table { long count; short keys[8]; int values[8]; };

// want: phi
int looked_up(struct table *table, int key) {
  for (int i = 0; i < table->count; i++) {
    if (table->keys[i] == key) return table->values[i];
    table->values[i] += key;
  }
  return 0;
}

int main(void) {
  static volatile int zero;
  static struct table table = {5, {3, 1, 4, 5, 9}, {2, 7, 1, 8, 2}};
  const char *text = "abcdefghijklm" + zero;
  for (int n = -1; n < 12; n++) {
    printf("%d %u ", common_length(text, "abcdefghijk", n + zero), downwards(text, 11, n + zero, 4 - n / 2));
    printf("%d %d\n", told_apart(text, n + zero, 9 - n), looked_up(&table + zero, n));
  }
}

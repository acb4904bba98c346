// Optimized IR keeps locations that LLVM accepts, and labels whose blocks are gone still have addresses.
// run: clang-22 -O2 -g -Xclang -disable-llvm-passes | opt -O2
// run: clang-22 -O0 -g | opt -O0
// run: compile -O2
#include <stdio.h>

static inline __attribute__((always_inline)) int sum_to(int limit) {
  int sum = 0;
  for (int index = 0; index < limit; index++) sum += printf("%d ", index);
  return sum;
}

void *label_of_nothing(int x) {
  if (x > 1) x++;
  if (x > 5) x++;
here:
  return &&here;
}

int main(int count, char **words) { return sum_to(count + 3) != 8 || !label_of_nothing(count); }

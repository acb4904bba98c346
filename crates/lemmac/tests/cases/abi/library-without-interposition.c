// run: compile -O0
// run: compile -O2
// clang: -fPIC -fno-semantic-interposition
// link: lld shared, gnu shared
// These are exported and yet `dso_local`, so the library's code reaches them without the global offset table.
#include <stdio.h>

int counter = 5;

__attribute__((noinline)) int next(void) { return counter++; }

int main(void) {
  int (*volatile pointer)(void) = next;
  int first = next(), second = pointer();
  printf("%d %d %d\n", first, second, counter);
}

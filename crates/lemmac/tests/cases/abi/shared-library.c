// run: compile -O0
// run: compile -O2
// halves: HALF
// clang: -fPIC
// link: lld shared, gnu shared
// Half 2 is the library. The program's definitions take the place of the library's, unless those are not exported.
#include <stdio.h>

extern int counter, table[3];
extern _Thread_local int per_thread;
extern int (*const pointer_in_library)(void);
int replaced(void), report(void);
__attribute__((weak)) int absent(void);

#if HALF == 1
int counter = 100;
int replaced(void) { return 1; }
int hidden(void) { return 10; }

int main(void) {
  table[2] += 5, per_thread += 7;
  int result = report();
  printf("%d %d %d %d %d\n", result, counter, per_thread, pointer_in_library == replaced, absent == 0);
}
#else
int counter = 200, table[3] = {1, 2, 3};
int *last = &table[2];
_Thread_local int per_thread = 30;
static _Thread_local int calls;
__attribute__((weak)) int replaced(void) { return 2; }
__attribute__((visibility("hidden"), noinline)) int hidden(void) { return 20 + calls++; }
__attribute__((visibility("protected"), noinline)) int guarded(void) { return 300; }
int (*const pointer_in_library)(void) = replaced;

int report(void) {
  printf("%d %d %d %d\n", counter++, *last, per_thread++, absent ? absent() : -1);
  int first = hidden();
  return replaced() + first + hidden() + guarded();
}
#endif

// run: compile -O2
// run: clang-22 -O0 -S | compile -O0
// clang: -fstack-protector-strong -fPIC
// An overflow of a buffer, fixed or dynamic, is caught before the function returns.
#include <setjmp.h>
#include <stdio.h>

static jmp_buf caught;
static volatile int zero;

void __stack_chk_fail(void) { longjmp(caught, 1); }

__attribute__((noinline)) static int fill(char *buffer, int count) {
  for (int i = 0; i < count; i++) ((volatile char *)buffer)[i] = 'x';
  return buffer[0];
}

__attribute__((noinline)) static int twice(int number) { return 2 * number + zero; }

__attribute__((noinline)) static int fixed(int excess) {
  char buffer[32];
  return twice(fill(buffer, 32 + excess));
}

__attribute__((noinline)) static int scalar(int excess) {
  long word;
  return fill((char *)&word, 8 + excess);
}

__attribute__((noinline)) static int dynamic(int excess) {
  int size = 32 + zero;
  return fill(__builtin_alloca(size), size + 6 * excess);
}

// The room keeps a long overflow from the frames above.
__attribute__((noinline)) static int below_room(int (*function)(int), int excess) {
  char room[512];
  return fill(room, 1) + function(excess);
}

int main(void) {
  static int (*const functions[])(int) = {fixed, scalar, dynamic};
  for (volatile int i = 0; i < 6; i++) {
    if (setjmp(caught)) puts("caught");
    else printf("%d\n", below_room(functions[i / 2], i % 2 * 24));
  }
}

// run: all
// Inline assembly with an empty template, as libraries use it to hide values from the optimizer.
#include <stdio.h>
#include <string.h>

static int shared;

#define HIDE(VALUE) ({ __typeof__(VALUE) hidden = (VALUE); __asm__("" : "+r"(hidden)); hidden; })

__attribute__((noinline)) static int around_barrier(int *pointer) {
  *pointer = 1;
  __asm__ volatile("" ::: "memory");
  *pointer += shared;
  __asm__ volatile("");
  return *pointer;
}

__attribute__((noinline)) static long two_at_once(long first, int second) {
  long before = first;
  __asm__("" : "+r"(first), "+r"(second));
  return (first + 1) * second + before;
}

int main(void) {
  char secret[16] = "secret";
  memset(secret, 0, 3);
  __asm__ volatile("" : : "r"(secret) : "memory");
  int copy;
  __asm__("" : "=r"(copy) : "0"(secret[3]));
  printf("%d %d %ld\n", around_barrier(&shared), copy & 0xff, two_at_once(1L << 40, -3));
  printf("%d %ld %s %d\n", HIDE(-7), HIDE(1L << 50), HIDE((const char *)"text"), HIDE((signed char)-3));
  printf("%d\n", __builtin_constant_p(HIDE(3)));
}

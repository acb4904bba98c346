// run: all
// Five million calls deep, which overflows the stack unless each one reuses its caller's frame.
#include <stdio.h>

#define PARAMETERS long count, long a, long b, long c, long d, long e, long f, long g
typedef long step(PARAMETERS);
step even, odd;
step *volatile next = even;

__attribute__((noinline)) long even(PARAMETERS) {
  if (count == 0) return a + 10 * b + 100 * g;
  __attribute__((musttail)) return odd(count - 1, b, c, d, e, f, g, a + 1);
}

__attribute__((noinline)) long odd(PARAMETERS) { __attribute__((musttail)) return next(count - 1, b, a, c, d, e, f, g); }

int main(void) { printf("%ld\n", even(5000000, 1, 2, 3, 4, 5, 6, 7)); }

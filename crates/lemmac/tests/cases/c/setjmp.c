// run: all
#include <setjmp.h>
#include <stdio.h>

static jmp_buf outer;
static volatile long source = 3;

__attribute__((noinline)) static int descend(jmp_buf target, int depth, int code) {
  if (depth == 0) longjmp(target, code);
  return descend(target, depth - 1, code) * source + depth;
}

#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)

// The `before` values look dead on the first return, where the `after` values need stack slots of their own.
__attribute__((noinline)) static long keeps_values(void) {
  jmp_buf here;
  unsigned long total = 0;
#define BEFORE(N) long before##N = source * (N + 2);
  EACH(BEFORE)
  if (setjmp(here)) {
    unsigned long kept = 0;
#define USE_BEFORE(N) kept = kept * 3 + before##N;
    EACH(USE_BEFORE)
    return kept;
  }
#define AFTER(N) long after##N = source - 50 * N;
  EACH(AFTER)
  puts("first return");
#define USE_AFTER(N) total = total * 5 + after##N;
  EACH(USE_AFTER)
  return descend(here, 3, total | 1);
}

static int small_enough_to_inline(int code) {
  jmp_buf here;
  if (setjmp(here)) return code + 1;
  return descend(here, 1, code);
}

int main(void) {
  volatile int rounds = 0;
  double fraction = source * 0.5;
  switch (setjmp(outer)) {
  case 0: puts("start"); break;
  case 2: puts("two"); break;
  default: puts("other");
  }
  if (++rounds < 4) descend(outer, rounds, rounds);
  printf("%d %g\n", rounds, fraction);
  printf("%ld\n", keeps_values());
  printf("%d\n", small_enough_to_inline(8));
}

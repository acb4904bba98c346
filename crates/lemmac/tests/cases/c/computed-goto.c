// run: all
// link: lld pie, gnu pie
#include <stdio.h>

enum { PUSH, ADD, MULTIPLY, LOOP, PRINT, HALT };

// Integers and a float stay live across every indirect jump, and across a call between two of them.
#define INTERPRETER(NEXT)                                                  \
  long stack[8], *top = stack, steps = 0, rounds = 5;                      \
  double weight = 1;                                                       \
  const signed char *start = code;                                         \
  NEXT;                                                                    \
  push: *top++ = *code++; steps++; NEXT;                                   \
  add: top--; top[-1] += *top; weight += 0.5; NEXT;                        \
  multiply: top--; top[-1] *= *top; weight *= 2; steps += 3; NEXT;         \
  loop: code = --rounds ? start + *code : code + 1; NEXT;                  \
  print: printf("%ld %ld %g\n", top[-1], steps, weight); NEXT;             \
  halt: return top[-1] + steps;

__attribute__((noinline)) long by_address(const signed char *code) {
  static const void *const targets[] = {&&push, &&add, &&multiply, &&loop, &&print, &&halt};
  INTERPRETER(goto *targets[*code++])
}

__attribute__((noinline)) long by_difference(const signed char *code) {
  static const int distances[] = {&&push - &&add, 0, &&multiply - &&add, &&loop - &&add, &&print - &&add, &&halt - &&add};
  INTERPRETER(goto *(&&add + distances[*code++]))
}

// `first` is reached both directly and through its address, with different values.
__attribute__((noinline)) int both_ways(int count) {
  void *volatile target = count & 1 ? &&first : &&second;
  int total = 0;
  if (count > 5) { total = 100; goto first; }
  goto *target;
first:
  total += 3;
second:
  total *= 2;
  if (count-- > 0) goto *target;
  return total;
}

__attribute__((noinline)) int never_jumps(void) {
  static void *volatile address = &&here;
here:
  return address != 0;
}

int main(void) {
  static const signed char code[] = {PUSH, 1, PUSH, -3, MULTIPLY, PUSH, 7, ADD, PRINT, LOOP, 2, HALT};
  printf("%ld\n", by_address(code));
  printf("%ld\n", by_difference(code));
  for (int count = 0; count < 8; count++) printf("%d ", both_ways(count));
  printf("%d\n", never_jumps());
}

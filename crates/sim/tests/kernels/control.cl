// Divergent loops, scratch, calls and a dynamic stack.
#include "prelude.h"
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable

#define APART static __attribute__((noinline))

constant ushort primes[] = {2, 3, 5, 7, 11, 13, 17, 19};

APART ulong twice(ulong value) { return 2 * value; }
APART ulong squared(ulong value) { return value * value; }
APART void bump(uint *word, uchar *byte) { *word += ++*byte; }
APART uint with_dynamic_stack(uint count) {
  uint *words = __builtin_alloca(4 * count);
  for (uint index = 0; index < count; index++) words[index] = index * count;
  bump(&words[count - 1], (uchar *)words);
  return words[count - 1];
}

TEST {
  uint steps = 0;
  for (uint value = first % 27 + 1; value != 1 && steps < 20; steps++) value = value & 1 ? 3 * value + 1 : value / 2;
  EMIT(steps);
  for (uint outer = 0; outer < second % 5; outer++) {
    if (third >> outer & 1) continue;
    for (uint inner = outer; inner < 6; inner++) {
      if ((first >> inner & 7) == 3) goto done;
      steps = steps * 5 + inner;
    }
  }
done:
  EMIT(steps);
  uint trips = third % 6;
  if (first & 1) goto middle;
  while (trips < 7) {
    steps += 11;
  middle:
    steps ^= steps << ++trips;
  }
  EMIT(steps);
  switch (second % 7) {
  case 0: EMIT(first); break;
  case 2: EMIT(third);
  case 5: EMIT(primes[third & 7]); break;
  }
  uint words[40];
  uchar bytes[70];
  for (uint index = 0; index < 40; index++) words[index] = first >> index, bytes[index] = second >> index;
  bump(&words[third % 40], &bytes[first % 40]);
  EMIT(words[third % 40] + words[second % 40] + (signed char)bytes[first % 40]);
  bump(first & 2 ? &words[0] : (uint *)&results[0], &bytes[1]);
  EMIT(words[0]);
  EMIT(with_dynamic_stack(second % 5 + 2));
  EMIT((third & 1 ? twice : squared)(first));
}

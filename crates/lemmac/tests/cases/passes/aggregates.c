// Locals that are copied, filled and read through other types, at odd offsets.
// run: all
// run: opt -passes=sroa
#include <stdio.h>
#include <string.h>

typedef unsigned Lanes __attribute__((vector_size(16)));
typedef union {
  unsigned char bytes[96];
  unsigned short halves[48];
  unsigned words[24];
  unsigned long longs[12];
  double doubles[12];
  const char *pointers[12];
  Lanes vectors[6];
} Mixed;
typedef struct { _Bool flag; short small; int medium; const char *text; } Record;
typedef struct { long values[6]; } Large;

static Record make(int seed) { return (Record){seed & 1, seed * 3, seed * 100000, "record"}; }
static long spoil(Large copy) { return copy.values[2] += copy.values[5]; }

__attribute__((noinline)) void overlap(unsigned seed, unsigned char *outside) {
  Mixed first, second;
  memset(&first, seed, sizeof first);
  first.doubles[1] = seed * 0.25;
  first.halves[5] ^= 0x1234;
  first.vectors[1] += (Lanes){1, 2, 3, seed};
  first.words[6] *= 3;
  first.pointers[4] = "pointer";
  second = first;
  if (seed & 1)
    memcpy(second.bytes + 3, first.bytes + 13, 11);
  memmove(second.bytes + 48, outside + 1, 45);
  memcpy(outside, second.bytes + 41, 55);
  printf("%lx %lx %x %x %s\n", second.longs[0], second.longs[1], second.words[6], second.bytes[17], second.pointers[4]);
}

int main(void) {
  unsigned char outside[64] = "what is copied in and out of a local that is split";
  for (int seed = 250; seed < 260; seed++) {
    overlap(seed, outside);
    Record record = make(seed), copy = record;
    Large large = {{seed, 1, 2, 3, 4, 5}};
    long spoiled = spoil(large);
    printf("%d %d %d %s %ld %ld\n", copy.flag, copy.small, copy.medium, copy.text, spoiled, large.values[2]);
    for (int index = 0; index < 64; index++)
      printf("%02x", outside[index]);
  }
}

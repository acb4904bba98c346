// run: all
#include <limits.h>
#include <stdio.h>

#define APART __attribute__((noinline))

APART int dense(int key, int value) {
  switch (key) {
  case -3: return value + 1;
  case -2: value *= 3;
  case -1: return value ^ 5;
  case 0: case 1: return value << 2;
  case 3: return value / 3;
  case 4: value -= 9; break;
  case 5: return puts("five") > 0;
  case 6: return value * value;
  default: return -value;
  }
  return value % 7;
}

APART int clustered(long key, int value) {
  switch (key) {
#define FIVE(BASE) case BASE: value += 1; case BASE + 1: value *= 3; case BASE + 2: value ^= 9; break; \
                   case BASE + 3: value -= 4; case BASE + 4: return value * (int)(BASE % 11);
  FIVE(LONG_MIN) FIVE(-2) FIVE(1000) FIVE(0xfffffffeL) FIVE(LONG_MAX - 4)
  case 500 ... 600: return 7;
  }
  return value;
}

APART int by_byte(unsigned char key) {
  switch (key) {
  case 250: return 4; case 251: return 9; case 252: return puts("252") > 0; case 253: return 2; case 254: return 77;
  case 255: return 5; case 0: return 6; case 1: return 31; case 127: case 128: return 8;
  }
  return 0;
}

APART int covered(unsigned key, int value) {
  switch (key & 7) {
  case 0: return value + 3; case 1: return value * 5; case 2: return value >> 1; case 3: return ~value;
  case 4: return value & 6; case 5: return value | 64; case 6: return -value; case 7: return value / 5;
  }
  __builtin_unreachable();
}

APART int by_wide(__int128 key) {
  switch (key) {
  case 0: return 3; case 1: return 8; case 2: return 1; case 3: return 12; case 4: return 7;
  case (__int128)1 << 64: return 40;
  }
  return -1;
}

APART void duff(char *to, const char *from, int count) {
  int rounds = (count + 3) / 4;
  switch (count % 4) {
  case 0: do { *to++ = *from++;
  case 3: *to++ = *from++;
  case 2: *to++ = *from++;
  case 1: *to++ = *from++; } while (--rounds > 0);
  }
}

int main(void) {
  for (int key = -5; key < 9; key++) printf("%d %d\n", dense(key, 100), covered(key, 45));
  printf("%d %d\n", dense(INT_MIN, 1), dense(INT_MAX, 1));
  static const unsigned long bases[] = {LONG_MIN, -2, 497, 598, 1000, 0xfffffffe, LONG_MAX - 4, 1000 + (1L << 32)};
  for (int base = 0; base < 8; base++)
    for (int step = -1; step < 6; step++) printf("%d%c", clustered(bases[base] + step, 10), step == 5 ? '\n' : ' ');
  for (int key = 120; key < 520; key++) printf("%d", by_byte(key));
  for (int key = -1; key < 6; key++) printf(" %d %d", by_wide(key), by_wide(key + ((__int128)1 << 64)));
  for (int count = 1; count < 10; count++) {
    char copy[12] = {0};
    duff(copy, "abcdefghijk", count);
    puts(copy);
  }
}

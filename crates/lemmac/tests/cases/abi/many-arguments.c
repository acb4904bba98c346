// run: all
// halves: HALF
// Scalars of every size, in registers and past them on the stack.
#include <stdbool.h>
#include <stdio.h>

long integers(signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f, long g, bool h,
              signed char i, unsigned char j, short k, unsigned short l, int m, unsigned n, long o, bool p);
double floats(float a, double b, float c, double d, float e, double f, float g, double h, float i, double j, float k);
void mixed(int a, double b, const char *c, float d, long e, long double f, int g, int h, int i, int j, int k, double l,
           double m, double n, double o, double p, char q, long double r, float s, const char *t);
void wide(int a, __int128 b, int c, __int128 d, __int128 e, int f, __int128 g);
__int128 product(long a, long b);
signed char narrow(int value);
unsigned short narrow_unsigned(int value);
bool is_odd(int value);
long keep_alive(long (*callback)(long), long seed);

#if HALF == 1
static long busy(long seed) {
  volatile double fraction = seed;
  return integers(seed, 1, 2, 3, 4, 5, 6, 1, 7, 8, 9, 10, 11, 12, seed, 0) + floats(fraction, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
}

int main(void) {
  printf("%ld\n", integers(-1, 255, -3, 65535, -5, 4000000000u, -7, true, -9, 250, -11, 65000, -13, 3000000000u, -15, true));
  printf("%a\n", floats(1.5f, 2.25, 3.5f, 4.25, 5.5f, 6.25, 7.5f, 8.25, 9.5f, 10.25, 11.5f));
  mixed(1, 2.5, "three", 4.5f, 5, 6.5L, 7, 8, 9, 10, 11, 12.5, 13.5, 14.5, 15.5, 16.5, 'q', 18.5L, 19.5f, "twenty");
  __int128 big = product(0x123456789abcdef, -0x7edcba987654321);
  wide(1, big, 3, big + 1, -big, 6, big >> 7);
  printf("%d %d %d %d\n", narrow(0x1280), narrow_unsigned(-2), is_odd(0x102), is_odd(0x103));
  printf("%ld\n", keep_alive(busy, 3));
}
#else
long integers(signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f, long g, bool h,
              signed char i, unsigned char j, short k, unsigned short l, int m, unsigned n, long o, bool p) {
  return a + 2L * b + 3L * c + 5L * d + 7L * e + 11L * f + 13 * g + 17 * h + 19 * i + 23 * j + 29 * k + 31 * l + 37L * m +
         41L * n + 43 * o + 47 * p;
}

double floats(float a, double b, float c, double d, float e, double f, float g, double h, float i, double j, float k) {
  return a + 2 * b + 4 * c + 8 * d + 16 * e + 32 * f + 64 * g + 128 * h + 256 * i + 512 * j + 1024 * k;
}

void mixed(int a, double b, const char *c, float d, long e, long double f, int g, int h, int i, int j, int k, double l,
           double m, double n, double o, double p, char q, long double r, float s, const char *t) {
  printf("%d %g %s %g %ld %Lg %d %d %d %d %d %g %g %g %g %g %c %Lg %g %s\n", a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p,
         q, r, s, t);
}

// A 128-bit integer starts at an even register, and is never split between a register and the stack.
void wide(int a, __int128 b, int c, __int128 d, __int128 e, int f, __int128 g) {
  __int128 all[] = {a, b, c, d, e, f, g};
  for (int i = 0; i < 7; i++) printf("%016lx%016lx\n", (long)(all[i] >> 64), (long)all[i]);
}

__int128 product(long a, long b) { return (__int128)a * b; }
signed char narrow(int value) { return value; }
unsigned short narrow_unsigned(int value) { return value; }
bool is_odd(int value) { return value & 1; }

// More values live across the calls than there are callee-saved registers.
long keep_alive(long (*callback)(long), long seed) {
#define EACH(F) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12)
#define MAKE(N) long whole##N = callback(seed + N); double part##N = whole##N * 0.5;
#define USE(N) seed = (seed * 3 + whole##N + (long)(part##N + callback(N))) % 1000003;
  EACH(MAKE)
  EACH(USE)
  return seed;
}
#endif

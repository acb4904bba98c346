// run: all
#include <math.h>
#include <stdio.h>

static volatile long double values[] = {0.0L, -0.0L, 1.0L / 3, -2.5L, 1e4000L, 0x1p-16400L, INFINITY, NAN};
static volatile long integer = -1234567890123456789;

int main(void) {
  for (int i = 0; i < 8; i++) {
    long double a = values[i];
    printf("%La %La %a %a %d %d %d\n", -a, fabsl(a), (double)a, (float)a, !!isnan(a), !!isinf(a), !!signbit(a));
    for (int j = 0; j < 8; j++) {
      long double b = values[j];
      printf("%d%d%d%d%d%d%d%d ", a < b, a <= b, a == b, a != b, a >= b, a > b, isunordered(a, b), islessgreater(a, b));
      if (i >= 2 && i < 5 && j >= 2 && j < 6) printf("%La %La %La %La %La\n", a + b, a - b, a * b, a / b, a < b ? a : b);
    }
  }
  long double large = values[2] * 1e19L, third = values[2];
  printf("%ld %lu %d %u\n", (long)-large, (unsigned long)(large * 4), (int)values[3], (unsigned)(third * 1e10L));
  printf("%La %La %La %La\n", (long double)integer, (long double)(unsigned long)integer, (long double)(int)integer,
         (long double)(unsigned char)integer);
  printf("%La %lx\n", (long double)((__int128)integer * integer), (long)((__int128)(large * large) >> 64));
  printf("%La %La\n", (long double)(float)third, (long double)(double)third);
  printf("%La %La %La %La\n", sqrtl(third), floorl(values[3]), copysignl(third, values[1]), fmal(third, 3, -1));
  long double sum = 0;
  for (int i = 1; i < 50; i++) sum += third / i;
  printf("%La\n", sum);
}

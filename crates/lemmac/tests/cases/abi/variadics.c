// run: all
// halves: HALF
#include <stdarg.h>
#include <stdio.h>

typedef struct { int a, b, c; } small;
typedef struct { long a[5]; } large;
typedef struct { float a, b, c; } floats;
typedef int vector __attribute__((vector_size(16)));

void show(const char *kinds, ...);
void show_list(const char *kinds, va_list list);
void after_stack(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j, const char *kinds, ...);

#if HALF == 1
// Hands its list to the other half, and then reads a copy again.
static void twice(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  show_list(kinds, list);
  show_list(kinds, copy);
  va_end(copy);
  va_end(list);
}

int main(void) {
  small s = {1, 2, 3};
  large l = {{4, 5, 6, 7, 8}};
  floats f = {1.5, 2.5, 3.5};
  vector v = {9, 10, 11, 12};
  __int128 wide = (__int128)13 << 70 | 14;
  show("");
  show("iiiiiiiiiiii", 1, -2, 3, -4, 5, -6, 7, -8, 9, -10, (char)11, (short)-12);
  show("dddddddddddd", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11.f, 12.f);
  show("wiwswiw", wide, 1, wide, s, wide, 2, wide);
  show("fffdqvLsi", f, f, f, 1.25, 2.5L, v, l, s, 7);
  after_stack(1, 2, 3, 4, 5, 6, 7, 8, 9, 10.5, "idwq", 1, 2.5, wide, 4.5L);
  twice("idididididididididid", 1, 1., 2, 2., 3, 3., 4, 4., 5, 5., 6, 6., 7, 7., 8, 8., 9, 9., 10, 10.);
}
#else
void show_list(const char *kinds, va_list list) {
  for (; *kinds; kinds++) switch (*kinds) {
    case 'i': printf("%d ", va_arg(list, int)); break;
    case 'd': printf("%g ", va_arg(list, double)); break;
    case 'q': printf("%Lg ", va_arg(list, long double)); break;
    case 'w': { __int128 w = va_arg(list, __int128); printf("%lx:%lx ", (long)(w >> 64), (long)w); break; }
    case 's': { small s = va_arg(list, small); printf("{%d %d %d} ", s.a, s.b, s.c); break; }
    case 'L': { large l = va_arg(list, large); printf("{%ld %ld} ", l.a[0], l.a[4]); break; }
    case 'f': { floats f = va_arg(list, floats); printf("{%g %g %g} ", f.a, f.b, f.c); break; }
    case 'v': { vector v = va_arg(list, vector); printf("<%d %d> ", v[0], v[3]); break; }
  }
  puts("");
}

void show(const char *kinds, ...) {
  va_list list;
  va_start(list, kinds);
  show_list(kinds, list);
  va_end(list);
}

void after_stack(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j, const char *kinds, ...) {
  va_list list;
  va_start(list, kinds);
  printf("%ld %ld %g: ", a + b + c + d + e + f + g + h, i, j);
  show_list(kinds, list);
  va_end(list);
}
#endif

// run: all
// halves: HALF
// Composites by value: in one or two registers, by reference, as homogeneous floats or vectors, and on the stack.
#include <complex.h>
#include <stdio.h>
#include <string.h>

typedef int ints __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(8)));
typedef int wide_ints __attribute__((vector_size(32)));

// None has padding, so all their bytes must arrive.
typedef struct { char a; } one_byte;
typedef struct { char a[3]; } three_bytes;
typedef struct { int a; float b; } mixed;
typedef struct { int a[3]; } twelve_bytes;
typedef struct { long a; double b; } two_words;
typedef struct { __int128 a; } aligned_pair;
typedef struct { char a[17]; } just_too_large;
typedef struct { long a[40]; } large;
typedef struct { float a; } one_float;
typedef struct { float a, b, c; } three_floats;
typedef struct { double a[4]; } four_doubles;
typedef struct { double a[5]; } five_doubles;
typedef struct { long double a, b; } two_quads;
typedef struct { ints a[2]; } two_vectors;
typedef struct { shorts a[3]; } three_short_vectors;
typedef union { float a[2]; double b; } either;
typedef double complex complex_double;
typedef float complex complex_float;

#define EACH(F)                                                                                                     \
  F(one_byte) F(three_bytes) F(mixed) F(twelve_bytes) F(two_words) F(aligned_pair) F(just_too_large) F(large)       \
  F(one_float) F(three_floats) F(four_doubles) F(five_doubles) F(two_quads) F(two_vectors) F(three_short_vectors)   \
  F(either) F(complex_double) F(complex_float) F(ints) F(shorts) F(wide_ints)

// `late_` leaves one integer register and two float registers, so what is larger must go to the stack whole.
#define EARLY(T) T early_##T(int tag, T first, T second)
#define LATE(T) \
  T late_##T(long a, long b, long c, long d, long e, long f, long g, double h, double i, double j, double k, double l, \
             double m, T first, int after, float last, T second)
#define DECLARE(T) EARLY(T); LATE(T);
EACH(DECLARE)

static void show(const char *name, const void *data, size_t size) {
  unsigned hash = 0;
  for (size_t i = 0; i < size; i++) hash = hash * 33 + ((const unsigned char *)data)[i];
  printf("%s %08x\n", name, hash);
}

#if HALF == 1
static void fill(void *data, size_t size, int seed) {
  for (size_t i = 0; i < size; i++) ((unsigned char *)data)[i] = (seed + 7 * i) % 64;
}

int main(void) {
#define CALL(T)                                                                              \
  {                                                                                          \
    T first, second, result;                                                                 \
    fill(&first, sizeof first, 1), fill(&second, sizeof second, 2);                          \
    result = early_##T(5, first, second);                                                    \
    show(#T, &result, sizeof result), show("unchanged", &first, sizeof first);               \
    result = late_##T(1, 2, 3, 4, 5, 6, 7, 1, 2, 3, 4, 5, 6, first, 8, 9.5f, second);        \
    show(#T, &result, sizeof result);                                                        \
  }
  EACH(CALL)
}
#else
#define DEFINE(T)                                                                            \
  EARLY(T) {                                                                                 \
    memset(&first, tag, 1);                                                                  \
    show("first", &first, sizeof first);                                                     \
    return second;                                                                           \
  }                                                                                          \
  LATE(T) {                                                                                  \
    printf("%ld %g %d %g\n", a + b + c + d + e + f + g, h + i + j + k + l + m, after, last); \
    show("second", &second, sizeof second);                                                  \
    return first;                                                                            \
  }
EACH(DEFINE)
#endif

// run: all
// clang: -fno-math-errno -ffp-contract=off
#include <complex.h>
#include <math.h>
#include <stdio.h>

static volatile double inputs[] = {0.0, -0.0, 0.5, 2.5, -3.5, 1e-310, 123456.789, 4e9, INFINITY, NAN};

// A NaN's sign is not specified.
#define SHOW(VALUE) { double shown = (VALUE); shown != shown ? printf("nan ") : printf("%a ", shown); }
#define EVERY_OPERATION(NAME, T, F)                                                                              \
  __attribute__((noinline)) void NAME(T a, T b) {                                                                \
    SHOW(a + b) SHOW(a - b) SHOW(a * b) SHOW(a / b) SHOW(-a) SHOW(fmod##F(a, b)) SHOW(fma##F(a, b, -a))          \
    SHOW(sqrt##F(a)) SHOW(fabs##F(a)) SHOW(floor##F(a)) SHOW(ceil##F(a)) SHOW(trunc##F(a)) SHOW(round##F(a))     \
    SHOW(rint##F(a)) SHOW(nearbyint##F(a)) SHOW(a < b ? a : b) SHOW(ldexp##F(a, 3)) SHOW(a * 1.25f + (T)0.1)     \
    if (a != b) { SHOW(fmin##F(a, b)) SHOW(fmax##F(a, b)) }                                                      \
    if (b == b) SHOW(copysign##F(a, b))                                                                          \
    printf("%d%d%d%d%d%d%d%d ", a < b, a <= b, a == b, a != b, !(a < b), !(a >= b), isunordered(a, b), islessgreater(a, b)); \
    printf("%d %d %d %d ", fpclassify(a), !!isfinite(a), !!isnormal(a), __builtin_isinf_sign(a));                \
    if (fabs(a) < 1e9) printf("%d %ld %ld %lld %d", (int)a, lround##F(a), lrint##F(a), llround##F(a), (unsigned char)fabs(b > 0 && b < 9 ? b : 1)); \
    if (a >= 0 && a < 4.2e9) printf(" %u %lu", (unsigned)a, (unsigned long)(a * 4e9f));                          \
    puts("");                                                                                                    \
  }
EVERY_OPERATION(singles, float, f)
EVERY_OPERATION(doubles, double, )

int main(void) {
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < 10; j++) singles(inputs[i], inputs[j]), doubles(inputs[i], inputs[j]);
  double x = inputs[3], whole;
  int exponent;
  SHOW(sin(x)) SHOW(cos(x)) SHOW(tan(x)) SHOW(exp(x)) SHOW(exp2(x)) SHOW(log(x)) SHOW(log2(x)) SHOW(log10f(x)) SHOW(pow(x, x))
  SHOW(atan2(x, 2)) SHOW(asin(1 / x)) SHOW(tanh(x)) SHOW(__builtin_powi(x, (int)x + 1))
  SHOW(frexp(x, &exponent)) SHOW(exponent) SHOW(modf(x, &whole)) SHOW(whole)
  unsigned long large = -(unsigned long)inputs[6];
  SHOW(large) SHOW((float)large) SHOW((long)large) SHOW((unsigned)large) SHOW((float)(short)large) SHOW((unsigned char)large)
  double complex z = __builtin_complex(x, inputs[4]), product = z * z * z / __builtin_complex(inputs[2], inputs[2]);
  SHOW(creal(product)) SHOW(cimag(product))
  volatile _Float16 half = inputs[6] / 100;
  volatile __fp16 stored = x;
  half = half * stored + 1;
  SHOW(half) SHOW((int)half) SHOW(half > stored)
}

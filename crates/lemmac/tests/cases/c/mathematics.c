// The optimizer's laws for the functions of mathematics, on arguments at which regrouping changes no rounding.
// run: all
// clang: -fno-math-errno
#include <math.h>
#include <stdio.h>

static volatile double edges[] = {0.0, -0.0, 0x1p-1074, 0.5, -1.0, 3.0, -0x1p1023, INFINITY, -INFINITY, NAN};
static volatile double wholes[] = {1.0, 2.0, 4.0};

static void show(double value) { isnan(value) ? printf(" nan") : printf(" %a", value); }

static void exact(double x) {
  show(pow(x, 0.0)), show(pow(1.0, x)), show(pow(x, 1.0)), show(pow(x, 2.0)), show(pow(x, -1.0));
  show(pow(-x, 4.0)), show(pow(-x, 3.0)), show(__builtin_powi(-x, 6)), show(__builtin_powi(x, -1));
  show(ldexp(x, 1023)), show(ldexp(x, 1024)), show(ldexp(x, -1022)), show(ldexp(x, -1074)), show(-ldexp(-x, 2000));
  show(cos(-x)), show(cosh(fabs(x))), show(-sin(-x)), show(-tanh(x * 2.0));
  show(fmod(3.0, -x)), show(fmod(x, 0.0)), show(fmod(-0.0, x)), show(-fmod(-x, 2.0));
  printf(" %d %d %d\n", exp(x) < 0, isinf(sin(x)) != 0, __builtin_powi(x, 4) < 0);
}

static void regrouped(double x, double y) {
#pragma clang fp reassociate(on) reciprocal(on)
  show(exp2(x) * exp2(y)), show(exp2(x + 1) / exp2(y + 1)), show(y / exp2(-x)), show(log2(exp2(x + y)));
  show(pow(x, y) * x), show(x / pow(x, y + 1)), show(pow(x, 3.0) * pow(y, 3.0)), show(pow(y, x) / pow(y, 5.0));
  show(__builtin_powi(x, 3) * x), show(__builtin_powi(y, 5) / __builtin_powi(y, 8));
  printf("\n");
}

int main(void) {
  for (unsigned index = 0; index < sizeof edges / sizeof *edges; index++) exact(edges[index]);
  for (unsigned index = 0; index < 9; index++) regrouped(wholes[index / 3], wholes[index % 3]);
}

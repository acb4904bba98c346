#include "prelude.h"

#define HALF(value) { _Float16 left = AS(_Float16, (ushort)(first >> 48)), right = AS(_Float16, (ushort)(second >> 48)), \
  extra = AS(_Float16, (ushort)(third >> 48)); EMIT_FLOAT(ushort, (_Float16)(value)); }
#define SINGLE(value) { float left = AS(float, (uint)(first >> 32)), right = AS(float, (uint)(second >> 32)), \
  extra = AS(float, (uint)(third >> 32)); EMIT_FLOAT(uint, (float)(value)); }
#define DOUBLE(value) { double left = AS(double, first), right = AS(double, second), extra = AS(double, third); \
  EMIT_FLOAT(ulong, (double)(value)); }
#define EACH(value) HALF(value) SINGLE(value) DOUBLE(value)
#define LIKE(value) ((__typeof__(left))(value))
#define ABS __builtin_elementwise_abs
#define FMA __builtin_elementwise_fma
#define INTO(type, limit) (left > LIKE((type)-1 < 0 ? -limit : -1) && left < LIKE(limit) ? (type)left : 0)
// The sign of a zero is not fixed when both are compared, nor is the effect of a signalling NaN.
#define NUMBER(value) ((value) != (value) || (value) == 0 ? LIKE(3) : (value))
#define PACKED(value) { VECTOR(_Float16, 2) left = AS(VECTOR(_Float16, 2), (uint)(first >> 32)), \
  right = AS(VECTOR(_Float16, 2), (uint)(second >> 32)), both = (value); EMIT_FLOAT(ushort, both.x); EMIT_FLOAT(ushort, both.y); }
#define WIDE(pair) __builtin_convertvector(pair, VECTOR(double, 2))
#define NARROW(bits) ((float)AS(_Float16, (ushort)(bits)))

TEST {
  EACH(left + right)
  EACH(left - ABS(extra))
  EACH(-left * right)
  EACH(left * LIKE(0.5) + LIKE(1234.5))
  EACH(LIKE(4) - right)
  SINGLE(FMA(left, right, extra)) DOUBLE(FMA(left, right, extra))
  SINGLE(FMA(left, right, -(left * right))) DOUBLE(FMA(left, right, -(left * right)))
  SINGLE(FMA(left, 3.25f, right)) SINGLE(FMA(left, extra, 7.5f))
  HALF(EITHER(FMA(left, right, extra), (long double)left * right + extra))
  HALF(left / right)
  SINGLE(left / right)
  DOUBLE(left / right)
  EACH(__builtin_elementwise_sqrt(left))
  EACH(__builtin_elementwise_floor(left)) EACH(__builtin_elementwise_ceil(right))
  EACH(__builtin_elementwise_trunc(left)) EACH(__builtin_elementwise_rint(right))
  EACH(__builtin_elementwise_round(left))
  EACH(__builtin_elementwise_copysign(left, right))
  EACH(__builtin_elementwise_minnum(NUMBER(left), NUMBER(right)))
  EACH(__builtin_elementwise_maxnum(__builtin_elementwise_maxnum(NUMBER(left), NUMBER(extra)), NUMBER(right)))
  EACH(__builtin_elementwise_minnum(__builtin_elementwise_maxnum(NUMBER(right), LIKE(0)), LIKE(1)))
  EACH(__builtin_elementwise_minnum(__builtin_elementwise_maxnum(NUMBER(extra), LIKE(-2)), LIKE(4)))
  EACH(left < right ? extra : -left) EACH(left <= extra) EACH(!(right > extra)) EACH(!(left >= right))
  EACH(left == right) EACH(left != extra) EACH(__builtin_islessgreater(right, extra)) EACH(__builtin_isunordered(left, right))
  EACH(__builtin_isfpclass(left, 0x98) + 2 * __builtin_isfpclass(right, 0x245) + 4 * __builtin_isfpclass(extra, 0x122))
  EACH((int)first) EACH((uint)second) EACH((short)third) EACH((ushort)first) EACH((uchar)(second >> 8)) EACH((uchar)(third >> 16))
  SINGLE((long)first) SINGLE(second) DOUBLE((long)first) DOUBLE(second)
  EACH(INTO(int, 0x1p31)) EACH(INTO(uint, 0x1p32)) EACH(INTO(short, 0x1p15)) EACH(INTO(ushort, 0x1p16))
  SINGLE(INTO(long, 0x1p63)) DOUBLE(INTO(ulong, 0x1p64))
  SINGLE((_Float16)left) DOUBLE((float)left) DOUBLE((_Float16)right) DOUBLE(AS(float, (uint)first))
  SINGLE(__builtin_ldexpf(left, (int)second % 300)) DOUBLE(__builtin_ldexp(left, (int)second % 2200))
  int exponent;
  SINGLE(left - left == 0 ? __builtin_frexpf(left, &exponent) + 0 : (exponent = 0)) EMIT(exponent);
  DOUBLE(left - left == 0 ? __builtin_frexp(left, &exponent) + 0 : (exponent = 0)) EMIT(exponent);
  SINGLE(FMA(NARROW(first >> 16), right, -NARROW(third)))
  HALF(FMA(NARROW(first), NARROW(second >> 16), AS(float, (uint)third)))
  PACKED(left + right.yx)
  PACKED(left.xx * -right)
  PACKED((left * (_Float16)2 + (VECTOR(_Float16, 2)){1, 0.1}))
  PACKED(EITHER(FMA(left, right, left.yx), __builtin_convertvector(WIDE(left) * WIDE(right) + WIDE(left.yx), __typeof__(left))))
  PACKED(((__typeof__(left)){FMA(NARROW(first), NARROW(second), 1.5f), FMA(NARROW(third), NARROW(second), NARROW(first))}))
  PACKED(((__typeof__(left)){left.y + right.x, left.x / right.y}))
  HALF(EITHER(FMA(left, extra, (_Float16)3.3), (long double)left * extra + (_Float16)3.3))
  HALF(EITHER(FMA(right, (_Float16)7.7, left), (long double)right * (_Float16)7.7 + left))
  EACH(__builtin_elementwise_minnum(__builtin_elementwise_minnum(NUMBER(left), NUMBER(right)), NUMBER(extra)))
  EACH(__builtin_elementwise_minnum(__builtin_elementwise_maxnum(NUMBER(left), NUMBER(right)), NUMBER(extra)))
  EACH(__builtin_elementwise_maxnum(__builtin_elementwise_minnum(NUMBER(right), NUMBER(extra)), NUMBER(left)))
  EACH(!(left < extra) ? left : right) EACH(!(extra <= right) ? left : right) EACH(__builtin_islessgreater(left, extra) ? 5 : right)
  SINGLE((uint)third >> 24)
  HALF(EITHER(__builtin_ldexpf16(left, (int)second % 50), __builtin_ldexp(left, (int)second % 50)))
}

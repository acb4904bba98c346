#include "prelude.h"

#define EACH(macro) macro(uchar) macro(signed char) macro(ushort) macro(short) macro(uint) macro(int) macro(ulong) macro(long)
#define WITH(type, value) { type left = first, right = second, extra = third; EMIT((type)(value)); }
#define AMOUNT (right & (8 * sizeof left - 1))
#define ADD(type) WITH(type, left + right)
#define SUBTRACT(type) WITH(type, left - right - 77)
#define MULTIPLY(type) WITH(type, (ulong)left * right) WITH(type, (ulong)right * extra + left)
#define DIVIDE(type) WITH(type, left / (right == 0 || right == (type)-1 ? (type)3 : right)) WITH(type, extra % (type)(right & ~2 | 1))
#define BY_CONSTANT(type) WITH(type, left / 7 + right % 100)
#define SHIFT(type) WITH(type, left >> AMOUNT) WITH(type, (ulong)left << AMOUNT)
#define EXTREMES(type) WITH(type, MIN(left, right)) WITH(type, MAX(left, extra)) WITH(type, CLAMP(left, (type)5, (type)99))
#define THREE_WAY(type) WITH(type, MIN(MIN(extra, right), left)) WITH(type, MAX(MAX(right, extra), left))
#define MIXED(type) WITH(type, MAX(MIN((type)~left, right), extra)) WITH(type, MIN(MAX((type)~right, left), extra))
#define SATURATE(type) WITH(type, __builtin_elementwise_add_sat(left, right)) WITH(type, __builtin_elementwise_sub_sat(left, right))
#define ORDER(type) WITH(type, left < right ? extra : 3) WITH(type, left > extra) WITH(type, right <= 17) WITH(type, extra >= right)
#define EQUAL(type) WITH(type, left == right) WITH(type, left != extra ? right : 9) WITH(type, left == 1000) WITH(type, extra < -300)
#define LOGIC(type) WITH(type, left & right | extra) WITH(type, left ^ ~right) WITH(type, left | ~extra) WITH(type, ~(right & extra))
#define MERGE(type) WITH(type, extra & right | ~extra & left) WITH(type, ~(left | right)) WITH(type, ~left)
#define OVERFLOW(type) WITH(type, __builtin_add_overflow(left, right, &extra) + 2 * __builtin_mul_overflow(left, right, &extra))
#define PAIRS(type, value) { VECTOR(type, 2) left = AS(VECTOR(type, 2), low), right = AS(VECTOR(type, 2), high); EMIT(AS(uint, value)); }
#define PACKED(value) PAIRS(short, value) PAIRS(ushort, value)

TEST {
  uint low = first, high = second, other = third;
  EACH(ADD)
  EACH(SUBTRACT)
  EACH(MULTIPLY)
  EACH(DIVIDE)
  EACH(BY_CONSTANT)
  EACH(SHIFT)
  EACH(EXTREMES)
  EACH(THREE_WAY)
  EACH(MIXED)
  EACH(SATURATE)
  EACH(ORDER)
  EACH(EQUAL)
  EACH(LOGIC)
  EACH(MERGE)
  EACH(OVERFLOW)
  PACKED(left + right.yx)
  PACKED(left.yy - right)
  PACKED(left * right + left.yx)
  PACKED(left * (short)3 - (short)2)
  PACKED(left >> (right & (short)15))
  PAIRS(ushort, left << (right & (ushort)15))
  PACKED(MIN(left, right) ^ MAX(left.yx, right))
  PACKED(__builtin_elementwise_add_sat(left, right) ^ __builtin_elementwise_sub_sat(left, right))
  EMIT(__builtin_popcount(low) + 64 * __builtin_popcountl(second) + 8192 * __builtin_popcount(~other));
  EMIT(__builtin_clzg(low, 32) + 64 * __builtin_clzg(second, 64));
  EMIT(__builtin_ctzg(low, 32) + 64 * __builtin_ctzg(second, 64));
  EMIT(__builtin_bitreverse32(low) + __builtin_bitreverse64(second));
  EMIT(__builtin_bswap32(low) + __builtin_bswap64(second) + __builtin_bswap16(other));
  EMIT(__builtin_rotateleft32(low, high) + __builtin_rotateright64(second, other));
  EMIT(__builtin_elementwise_abs((int)low | 1) + (long)__builtin_elementwise_abs((short)(high | 1)));
  EMIT((low >> 5 & 0x7ff) + ((int)(high << 7) >> 20) + ((long)(third << 9) >> 40));
  EMIT(low >> (high & 31) & (1u << (other & 31)) - 1);
  EMIT(((1u << (low & 31)) - 1) << (high & 31));
  EMIT((ulong)(low & 0xffffff) * (high & 0xffffff));
  EMIT((long)((int)(low << 8) >> 8) * ((int)(high << 8) >> 8));
  EMIT((low >> 8) * (high >> 8) + other);
  EMIT(((int)low >> 8) * ((int)high >> 8) + other);
  EMIT((ulong)low * high + third);
  EMIT((long)(int)low * (int)high + third);
  EMIT((ulong)high * other >> 32 ^ (long)(int)high * (int)other >> 32);
  EMIT((low << 3) + high ^ (high + other) << 2 ^ (other << 9 | low));
  EMIT((low ^ other) + high);
  EMIT(MAX(low, other) - MIN(low, other) + high);
  EMIT(low & 0xff00 | high >> 24 | other << 16);
  EMIT((low | 1u << 20) + (high & ~(1u << 19)) + (other >> (low & 31) & 1 ? 5 : 8));
  EMIT(((unsigned __int128)first * second + ((unsigned __int128)third << 40)) >> (other & 127));
  EMIT(AS(VECTOR(uchar, 8), first)[high & 7]);
  VECTOR(uint, 16) wide = (VECTOR(uint, 16)){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16} * low;
  wide[high & 15] = other;
  EMIT(wide[other & 15] + wide[3]);
  PACKED(left * right)
  PAIRS(short, MAX(MIN(left, (VECTOR(short, 2))900), right))
  EMIT((short)low > 900 ? 900 : MAX((short)low, (short)-7));
  EMIT((uint)(ushort)low * (ushort)high + other);
  EMIT((int)(short)high * (short)other + low);
  EMIT(~(low ^ other));
  EMIT(~(first ^ third) + ~(first & second));
  EMIT((low & 0xffff | high << 16) + (low >> 16 | other & 0xffff0000) * 3 + (high & 0xffff | other & 0xffff0000) * 5);
  EMIT(first >> 13 & 0xffffffffff);
  EMIT(low | 0x80000000);
  for (uint bound = low % 4; bound <= high % 8; bound += 1 + other % 2) EMIT(bound);
}

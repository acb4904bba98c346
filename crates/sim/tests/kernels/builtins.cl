// Instructions that only a builtin reaches, each beside its meaning in plain C.
#include "prelude.h"

#define BUILTIN(name, ...) __builtin_amdgcn_##name(__VA_ARGS__)
#define IN_LANE(other) ((uint)in[3 * (id - lane + (other))])
#define SUM(count, term) ({ long sum = 0; for (int index = 0; index < (count); index++) sum += (term); sum; })
#define BYTE(word) ((uchar)((word) >> 8 * index))
#define DPP(control, rows, banks, reads_zero) (uint)BUILTIN(update_dpp, high, low, control, rows, banks, reads_zero)
#define NEAR(gpu, host) EMIT(EITHER(__builtin_rintf((gpu) * 4096), __builtin_rintf((host) * 4096)) + 65536)
// Small whole numbers, whose products and sums are exact.
#define LEFT(row, depth) ((int)(IN_LANE(row) >> 2 * (depth) & 3) - 1)
#define RIGHT(depth, column) ((int)(IN_LANE(16 + (column)) >> 2 * (depth) & 3) - 2)
#define PRODUCT(slot) (SUM(16, LEFT(2 * (slot) + lane / 16, index) * RIGHT(index, lane % 16)) + lane)

TEST {
  uint lane = id % 32, column = id % 16, row = lane - column, low = first, high = second, other = third;
  EMIT(EITHER((uint)BUILTIN(readlane, low, 19), IN_LANE(19)));
  if (lane > 4) EMIT(EITHER((uint)BUILTIN(readfirstlane, low), IN_LANE(5)));
  EMIT(EITHER(BUILTIN(ballot_w32, low & 1), SUM(32, (IN_LANE(index) & 1) << index)));
  EMIT(EITHER(BUILTIN(mbcnt_lo, high, 3), __builtin_popcount(high & (1u << lane) - 1) + 3));
  EMIT(EITHER((uint)BUILTIN(ds_bpermute, high * 4, low), IN_LANE(high % 32)));
  EMIT(EITHER((uint)BUILTIN(ds_permute, (lane + 3) * 4, low), IN_LANE((lane + 29) % 32)));
  EMIT(EITHER((uint)BUILTIN(ds_swizzle, low, 0x1c | 1 << 5 | 18 << 10), IN_LANE((lane & 0x1c | 1) ^ 18)));
  EMIT(EITHER((uint)BUILTIN(ds_swizzle, low, 0x801b), IN_LANE(lane ^ 3)));
  EMIT(EITHER(BUILTIN(permlane16, high, low, 0x89abcdef, 0x01234567, 0, 0), IN_LANE(lane ^ 15)));
  EMIT(EITHER(BUILTIN(permlanex16, high, low, 0x76543210, 0xfedcba98, 0, 0), IN_LANE(lane ^ 16)));
  EMIT(EITHER(DPP(0xb1, 15, 15, 0), IN_LANE(lane ^ 1)));
  EMIT(EITHER(DPP(0x103, 15, 15, 0), column < 13 ? IN_LANE(lane + 3) : high));
  EMIT(EITHER(DPP(0x112, 15, 15, 1), column > 1 ? IN_LANE(lane - 2) : 0) + other);
  EMIT(EITHER(DPP(0x125, 2, 5, 0), row && column % 8 < 4 ? IN_LANE(row + (column + 11) % 16) : high));
  EMIT(EITHER(DPP(0x140, 15, 15, 0) - DPP(0x141, 15, 15, 0), IN_LANE(lane ^ 15) - IN_LANE(lane ^ 7)));
  EMIT(EITHER(DPP(0x156, 15, 15, 0) - DPP(0x169, 15, 15, 0), IN_LANE(row + 6) - IN_LANE(lane ^ 9)));
  EMIT(EITHER(BUILTIN(mov_dpp8, low, 007654321), IN_LANE(lane & 24 | (lane + 1) % 8)));
  EMIT(EITHER(BUILTIN(alignbyte, low, high, other), (uint)(((ulong)low << 32 | high) >> other % 4 * 8)));
  EMIT(EITHER(BUILTIN(sad_u8, low, high, other), (uint)(other + SUM(4, __builtin_abs(BYTE(low) - BYTE(high))))));
  EMIT(EITHER(BUILTIN(lerp, low, high, other), SUM(4, (BYTE(low) + BYTE(high) + BYTE(other) % 2l) / 2 << 8 * index)));
  EMIT(EITHER(BUILTIN(udot4, low, high, other, 0), (uint)(other + SUM(4, BYTE(low) * BYTE(high)))));
  EMIT(EITHER(BUILTIN(sudot4, 1, low, 0, high, other, 0), (int)(other + SUM(4, (signed char)BYTE(low) * BYTE(high)))));
  EMIT(EITHER(BUILTIN(udot8, low, high, other, 1), MIN(0xffffffffl, other + SUM(8, (low >> 4 * index & 15) * (high >> 4 * index & 15)))));
  EMIT(EITHER(AS(uint, BUILTIN(cvt_pk_u16, low, lane)), MIN(low, 65535u) | lane << 16));
  VECTOR(_Float16, 2) halves = {(_Float16)lane, (_Float16)(low % 9)};
  EMIT(EITHER(BUILTIN(fdot2, halves, halves.yx, 7, 0), 2 * lane * (low % 9) + 7));
  EMIT(EITHER(BUILTIN(sad_u16, low, high, 0), SUM(2, __builtin_abs((ushort)(low >> 16 * index) - (ushort)(high >> 16 * index)))));
  EMIT(EITHER(BUILTIN(msad_u8, low, high, 0), SUM(4, BYTE(high) ? __builtin_abs(BYTE(low) - BYTE(high)) : 0)));
  EMIT(EITHER(BUILTIN(mbcnt_hi, low, high), high));
  EMIT(EITHER(AS(uint, BUILTIN(cvt_pkrtz, 2051.0f + 2 * lane, -1e9f)), 0xfbff6801 + lane));
  EMIT(EITHER(BUILTIN(fract, lane * -0.125), -lane % 8 * 0.125) * 8);
  float real = 1 + lane / 8.0f;
  NEAR(BUILTIN(exp2f, real / 2), __builtin_exp2f(real / 2));
  NEAR(BUILTIN(logf, real), __builtin_log2f(real));
  NEAR(BUILTIN(rsqf, real), 1 / __builtin_sqrtf(real));
  NEAR(BUILTIN(sinf, real / 3), __builtin_sin(real / 3 * 6.283185307179586));
  NEAR(BUILTIN(cosf, real / 3), __builtin_cos(real / 3 * 6.283185307179586));
  NEAR(BUILTIN(fractf, -real), __builtin_ceilf(real) - real);
  EMIT(EITHER(BUILTIN(trig_preop, (double)real, 0), 0x1.45f306dc9c882p-1) * 0x1p53);

#ifdef __AMDGPU__
  VECTOR(_Float16, 16) left, right;
  VECTOR(signed char, 16) left_bytes, right_bytes;
  for (int index = 0; index < 16; index++) {
    left[index] = left_bytes[index] = LEFT(column, index);
    right[index] = right_bytes[index] = RIGHT(index, column);
  }
  __auto_type singles = BUILTIN(wmma_f32_16x16x16_f16_w32, left, right, (VECTOR(float, 8))(float)lane);
  __auto_type narrow = BUILTIN(wmma_f16_16x16x16_f16_w32, left, right, (VECTOR(_Float16, 16))(_Float16)lane, 1);
  __auto_type integers = BUILTIN(wmma_i32_16x16x16_iu8_w32, 1, AS(VECTOR(int, 4), left_bytes), 1,
                                 AS(VECTOR(int, 4), right_bytes), (VECTOR(int, 8))(int)lane, 0);
#endif
  for (int slot = 0; slot < 8; slot++) {
    EMIT(EITHER((long)singles[slot], PRODUCT(slot)));
    EMIT(EITHER((long)narrow[2 * slot + 1], PRODUCT(slot)));
    EMIT(EITHER(integers[slot], PRODUCT(slot)));
  }
}

// The intrinsics of arm_neon.h, each on varied inputs.
// run: all
#include <arm_neon.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) uint8_t in[256], out[128];

// Operands of any vector type, in the order of their letters.
#define TAKE(type, index) (*(const type *)(in + 64 * (index)))
#define PUT(value) ({ __typeof__(value) result = value; memcpy(out, &result, sizeof result); })

#define UNARY(name, T) X(name, PUT(name(TAKE(T, 0))))
#define BINARY(name, T, U) X(name, PUT(name(TAKE(T, 0), TAKE(U, 1))))
#define TERNARY(name, T, U, V) X(name, PUT(name(TAKE(T, 0), TAKE(U, 1), TAKE(V, 2))))
#define SHIFT(name, T, amount) X(name, PUT(name(TAKE(T, 0), amount)))
#define INSERT(name, T, U, amount) X(name, PUT(name(TAKE(T, 0), TAKE(U, 1), amount)))
#define SAME(name, T) BINARY(name, T, T)
#define LOAD(name) X(name, PUT(name((const void *)(in + 8))))
#define STORE(name, T) X(name, name((void *)(out + 8), TAKE(T, 0)))
// Floats in a range where results are exact or infinite, so that no NaN's bits matter.
#define REAL(index) vcvtq_f32_s32(vshrq_n_s32(TAKE(int32x4_t, index), 12)) * 0.25f
#define REALS(name) X(name, PUT(name(REAL(0))))
#define REALS2(name) X(name, PUT(name(REAL(0), REAL(1))))

#define SMALL(stem) \
    SAME(stem##_u8, uint8x8_t) SAME(stem##q_s8, int8x16_t) SAME(stem##q_u16, uint16x8_t) SAME(stem##_s32, int32x2_t)
#define SHIFTS(stem) \
    BINARY(stem##q_u8, uint8x16_t, int8x16_t) SAME(stem##_s16, int16x4_t) BINARY(stem##_u64, uint64x1_t, int64x1_t)
#define NARROWS(stem) SHIFT(stem##_n_s16, int16x8_t, 3) SHIFT(stem##_n_s64, int64x2_t, 32)
#define ACROSS(stem) UNARY(stem##q_u8, uint8x16_t) UNARY(stem##_s16, int16x4_t) UNARY(stem##_u32, uint32x2_t) UNARY(stem##q_s32, int32x4_t)
#define TUPLES(n) \
    LOAD(vld##n##q_u8) LOAD(vld##n##_u16) LOAD(vld##n##q_f32) LOAD(vld##n##_u64) LOAD(vld##n##q_s64) \
    LOAD(vld##n##q_dup_u16) LOAD(vld1q_u8_x##n) \
    STORE(vst##n##q_u8, uint8x16x##n##_t) STORE(vst##n##_u32, uint32x2x##n##_t) STORE(vst##n##_s64, int64x1x##n##_t) \
    STORE(vst1_u16_x##n, uint16x4x##n##_t) \
    X(load_lane##n, PUT(vld##n##_lane_u8(in + 100, TAKE(uint8x8x##n##_t, 0), 5))) \
    X(store_lane##n, vst##n##q_lane_u32((void *)out, TAKE(uint32x4x##n##_t, 0), 2)) \
    X(one_member##n, PUT(vld##n##q_u8(in).val[1])) \
    X(table##n, PUT(vqtbl##n##q_u8(TAKE(uint8x16x##n##_t, 0), TAKE(uint8x16_t, 1) & 79))) \
    X(narrow_table##n, PUT(vtbl##n##_u8(TAKE(uint8x8x##n##_t, 0), TAKE(uint8x8_t, 1) & 39))) \
    X(extension##n, PUT(vqtbx##n##_u8(TAKE(uint8x8_t, 2), TAKE(uint8x16x##n##_t, 0), TAKE(uint8x8_t, 1) & 79)))

#define ALL \
    SMALL(vmax) SMALL(vmin) SMALL(vqadd) SMALL(vqsub) SMALL(vhadd) SMALL(vrhadd) SMALL(vhsub) SMALL(vabd) SMALL(vpadd) \
    SMALL(vpmax) SMALL(vpmin) SMALL(vtst) SMALL(vcge) SMALL(vzip) SMALL(vuzp) SMALL(vtrn) SMALL(vbic) \
    SHIFTS(vshl) SHIFTS(vrshl) SHIFTS(vqshl) SHIFTS(vqrshl) \
    NARROWS(vshrn) NARROWS(vrshrn) NARROWS(vqshrn) NARROWS(vqrshrn) NARROWS(vqshrun) NARROWS(vqrshrun) \
    ACROSS(vaddv) ACROSS(vaddlv) ACROSS(vmaxv) ACROSS(vminv) ACROSS(vpaddl) ACROSS(vclz) \
    TUPLES(2) TUPLES(3) TUPLES(4) \
    SHIFT(vqshrn_n_u32, uint32x4_t, 7) SHIFT(vqrshrn_n_u16, uint16x8_t, 8) SHIFT(vqshluq_n_s16, int16x8_t, 2) \
    SHIFT(vrshrq_n_u16, uint16x8_t, 5) SHIFT(vshll_n_u8, uint8x8_t, 8) SHIFT(vshll_high_n_s16, int16x8_t, 3) \
    SHIFT(vdupq_laneq_u16, uint16x8_t, 6) SHIFT(vdup_laneq_u8, uint8x16_t, 13) \
    INSERT(vsli_n_u8, uint8x8_t, uint8x8_t, 4) INSERT(vsriq_n_u32, uint32x4_t, uint32x4_t, 32) \
    INSERT(vsli_n_u64, uint64x1_t, uint64x1_t, 40) INSERT(vsraq_n_s16, int16x8_t, int16x8_t, 9) \
    INSERT(vrsraq_n_u8, uint8x16_t, uint8x16_t, 2) INSERT(vextq_u8, uint8x16_t, uint8x16_t, 11) \
    INSERT(vmull_lane_s16, int16x4_t, int16x4_t, 3) \
    SAME(vmull_u32, uint32x2_t) SAME(vmull_s8, int8x8_t) SAME(vmull_high_u16, uint16x8_t) SAME(vmull_p8, poly8x8_t) \
    SAME(vmulq_p8, poly8x16_t) SAME(vqdmull_s16, int16x4_t) SAME(vqdmulhq_s16, int16x8_t) SAME(vqrdmulh_s32, int32x2_t) \
    SAME(vaddl_u8, uint8x8_t) SAME(vsubl_high_s16, int16x8_t) SAME(vabdl_u8, uint8x8_t) SAME(vaddhn_u32, uint32x4_t) \
    SAME(vraddhn_u16, uint16x8_t) SAME(vrsubhn_s64, int64x2_t) SAME(vpaddq_u64, uint64x2_t) SAME(vcombine_u16, uint16x4_t) \
    SAME(vqtbl1q_u8, uint8x16_t) SAME(vqadd_s64, int64x1_t) SAME(vqadds_u32, uint32_t) SAME(vqdmulhs_s32, int32_t) \
    BINARY(vaddw_high_u8, uint16x8_t, uint8x16_t) BINARY(vpadalq_u16, uint32x4_t, uint16x8_t) \
    BINARY(vpadal_s32, int64x1_t, int32x2_t) BINARY(vsqaddq_u8, uint8x16_t, int8x16_t) \
    TERNARY(vmlal_u32, uint64x2_t, uint32x2_t, uint32x2_t) TERNARY(vmlsl_high_s16, int32x4_t, int16x8_t, int16x8_t) \
    TERNARY(vmlaq_u16, uint16x8_t, uint16x8_t, uint16x8_t) TERNARY(vbslq_u8, uint8x16_t, uint8x16_t, uint8x16_t) \
    TERNARY(vabaq_u8, uint8x16_t, uint8x16_t, uint8x16_t) TERNARY(vqtbx1_u8, uint8x8_t, uint8x16_t, uint8x8_t) \
    UNARY(vqmovn_u32, uint32x4_t) UNARY(vqmovn_s16, int16x8_t) UNARY(vqmovun_s16, int16x8_t) UNARY(vqmovns_s32, int32_t) \
    UNARY(vqabsq_s8, int8x16_t) UNARY(vqneg_s16, int16x4_t) UNARY(vabsq_s32, int32x4_t) UNARY(vclsq_s16, int16x8_t) \
    UNARY(vcntq_u8, uint8x16_t) UNARY(vrbitq_u8, uint8x16_t) UNARY(vrev64q_u16, uint16x8_t) UNARY(vaddvq_u64, uint64x2_t) \
    REALS(vcvtnq_s32_f32) REALS(vcvtaq_u32_f32) REALS(vcvtmq_s32_f32) REALS(vcvtpq_u32_f32) REALS(vcvtq_s32_f32) \
    REALS(vrecpeq_f32) REALS(vaddvq_f32) REALS(vmaxvq_f32) REALS(vminnmvq_f32) REALS(vrndnq_f32) REALS(vcvt_high_f64_f32) \
    REALS2(vmaxq_f32) REALS2(vminnmq_f32) REALS2(vabdq_f32) REALS2(vpaddq_f32) REALS2(vrecpsq_f32) REALS2(vcagtq_f32) \
    INSERT(vqdmulhq_lane_s16, int16x8_t, int16x4_t, 3) INSERT(vqrdmulh_laneq_s32, int32x2_t, int32x4_t, 2) \
    SAME(vqdmulls_s32, int32_t) UNARY(vqmovnd_s64, int64_t) UNARY(vrecpeq_u32, uint32x4_t) UNARY(vrsqrte_u32, uint32x2_t) \
    SHIFT(vcvtq_n_f32_s32, int32x4_t, 32) SHIFT(vcvt_n_f64_u64, uint64x1_t, 9) SHIFT(vcvts_n_f32_u32, uint32_t, 1) \
    X(to_fixed, PUT(vcvtq_n_s32_f32(REAL(0), 15))) X(to_fixed_scalar, PUT(vcvtd_n_u64_f64((REAL(0))[1], 50))) \
    X(to_halves, PUT(vcvt_f16_f32(REAL(0)))) X(from_halves, PUT(vcvt_f32_f16((float16x4_t)(TAKE(uint16x4_t, 0) & 0xbfff)))) \
    X(distance, PUT(vabds_f32((REAL(0))[0], (REAL(1))[1]))) \
    X(nearest_float, PUT(vcvtns_s32_f32((REAL(0))[1]))) X(nearest_double, PUT(vcvtnd_s64_f64((REAL(0))[2]))) \
    X(estimate, PUT(vrsqrtes_f32(__builtin_fabsf((REAL(0))[3]))))

#define X(name, statement) __attribute__((noinline)) static void test_##name(void) { statement; }
ALL
#undef X
#define X(name, statement) {#name, test_##name},
static const struct { const char *name; void (*run)(void); } tests[] = {ALL};

int main(void) {
    for (size_t index = 0; index < sizeof tests / sizeof *tests; index++) {
        uint64_t state = 1, hash = 0;
        for (int round = 0; round < 24; round++) {
            for (size_t at = 0; at < sizeof in; at++) {
                state = state * 6364136223846793005u + 1442695040888963407u;
                in[at] = (int8_t)(state >> 56) >> round % 8;
            }
            memset(out, 0, sizeof out);
            tests[index].run();
            for (size_t at = 0; at < sizeof out; at++) hash = hash * 1099511628211u + out[at];
        }
        printf("%s %016lx\n", tests[index].name, hash);
    }
}

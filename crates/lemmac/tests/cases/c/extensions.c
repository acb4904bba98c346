// run: compile -O2
// run: compile -O0
// clang: -march=armv8.2-a+crc+crypto+dotprod+sha3
// cpu: max
// LSE atomics, checksums, cryptography, dot products and hints.
#include <arm_acle.h>
#include <arm_neon.h>
#include <stdio.h>

static volatile uint64_t seed = 0x9e3779b97f4a7c15;

#define SHOW(TYPE, EXPRESSION) old = (EXPRESSION), printf(" %lx/%lx", (long)old, (long)cell);
#define UPDATES(TYPE, ORDER) do { \
    TYPE cell = seed, old, expected = seed >> 9; \
    SHOW(TYPE, __atomic_fetch_add(&cell, seed >> 3, ORDER)) SHOW(TYPE, __atomic_fetch_sub(&cell, seed >> 5, ORDER)) \
    SHOW(TYPE, __atomic_fetch_and(&cell, seed >> 1, ORDER)) SHOW(TYPE, __atomic_fetch_or(&cell, seed << 3, ORDER)) \
    SHOW(TYPE, __atomic_fetch_xor(&cell, seed >> 7, ORDER)) SHOW(TYPE, __atomic_fetch_nand(&cell, seed, ORDER)) \
    SHOW(TYPE, __atomic_fetch_max(&cell, (TYPE)-5, ORDER)) SHOW(TYPE, __atomic_fetch_min(&cell, (TYPE)-9, ORDER)) \
    SHOW(TYPE, __atomic_exchange_n(&cell, seed >> 2, ORDER)) \
    for (int i = 0; i < 2; i++) SHOW(TYPE, __atomic_compare_exchange_n(&cell, &expected, -3, 0, ORDER, __ATOMIC_RELAXED)) \
    puts(""); \
  } while (0)

static void show(uint64x2_t vector) { printf("%lx %lx\n", vector[0], vector[1]); }

int main(void) {
  UPDATES(int8_t, __ATOMIC_RELAXED); UPDATES(uint16_t, __ATOMIC_ACQUIRE);
  UPDATES(int32_t, __ATOMIC_RELEASE); UPDATES(uint64_t, __ATOMIC_SEQ_CST);
  printf("%x %x %x %x\n", __crc32b(1, seed), __crc32h(seed, 2), __crc32w(0, seed), __crc32d(seed, seed));
  printf("%x %x %x %x\n", __crc32cb(1, seed), __crc32ch(seed, 0), __crc32cw(3, seed), __crc32cd(4, 5));

  uint64x2_t wide = {seed, seed * 3};
  uint8x16_t bytes = (uint8x16_t)wide, key = (uint8x16_t)(wide * 5);
  uint32x4_t a = (uint32x4_t)wide, b = a * 7, c = a + b;
#define V(EXPRESSION) show((uint64x2_t)(EXPRESSION));
  V(vaesmcq_u8(vaeseq_u8(bytes, key))) V(vaesimcq_u8(vaesdq_u8(bytes, key)))
  V(vsha1cq_u32(a, vsha1h_u32(seed), b)) V(vsha1pq_u32(a, 1, b)) V(vsha1mq_u32(a, seed, b))
  V(vsha1su1q_u32(vsha1su0q_u32(a, b, c), a)) V(vsha256hq_u32(a, b, c)) V(vsha256h2q_u32(a, b, c))
  V(vsha256su1q_u32(vsha256su0q_u32(a, b), b, c)) V(vreinterpretq_u64_p128(vmull_p64(seed, seed >> 1)))
  V(veor3q_u32(a, b, c)) V(vbcaxq_u8(bytes, key, bytes + key)) V(vrax1q_u64(wide, wide * 9))
  V(vxarq_u64(wide, wide * 9, 0)) V(vxarq_u64(wide, wide * 9, 23))
  V(vdotq_u32(a, bytes, key)) V(vdotq_s32((int32x4_t)a, (int8x16_t)bytes, (int8x16_t)key))
  printf("%x\n", vdot_u32(vget_low_u32(a), vget_low_u8(bytes), vget_high_u8(key))[1]);

  __yield(), __dmb(11), __dsb(15), __isb(15), __builtin_arm_clrex();
  __arm_wsr64("fpcr", 1 << 22);
  printf("%lx\n", __arm_rsr64("fpcr"));
}

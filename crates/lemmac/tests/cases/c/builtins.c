// run: all
// The builtins that portable C libraries reach for.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static volatile long inputs[] = {1, -1, 77, 0x80, 0x7fffffff, -0x80000000L, 0x123456789abcdef0, INT64_MIN + 1};

#define SHOW(VALUE) printf("%lx ", (long)(VALUE));
#define CHECKED(T, A, B)                                                              \
  {                                                                                   \
    T result;                                                                         \
    SHOW(__builtin_add_overflow((T)A, (T)B, &result)) SHOW(result)                    \
    SHOW(__builtin_sub_overflow((T)A, (T)B, &result)) SHOW(result)                    \
    SHOW(__builtin_mul_overflow((T)A, (T)B, &result)) SHOW(result)                    \
    SHOW(__builtin_mul_overflow(A, (unsigned long)B, &result)) SHOW(result)           \
  }

__attribute__((noinline)) void bits(long a, long b) {
  SHOW(__builtin_clzl(a)) SHOW(__builtin_ctzl(a)) SHOW(__builtin_clz(a)) SHOW(__builtin_ctz(a)) SHOW(__builtin_ffsl(a & b))
  SHOW(__builtin_popcountl(a)) SHOW(__builtin_popcount(a)) SHOW(__builtin_parityl(b)) SHOW(__builtin_clrsbl(a))
  SHOW(__builtin_bswap16(a)) SHOW(__builtin_bswap32(a)) SHOW(__builtin_bswap64(a))
  SHOW(__builtin_bitreverse8(a)) SHOW(__builtin_bitreverse64(a))
  SHOW(__builtin_rotateleft8(a, b)) SHOW(__builtin_rotateright32(a, b)) SHOW(__builtin_rotateleft64(a, b))
  SHOW(__builtin_labs(a)) SHOW(__builtin_elementwise_add_sat((int)a, (int)b))
  CHECKED(int8_t, a, b) CHECKED(uint16_t, a, b) CHECKED(int32_t, a, b) CHECKED(uint32_t, a, b)
  CHECKED(int64_t, a, b) CHECKED(uint64_t, a, b)
  puts("");
}

__attribute__((noinline)) void wide(long a, long b) {
  __int128 large = (__int128)a * b * 3;
  unsigned __int128 plain = large;
  SHOW(large / b) SHOW(large % 1000003) SHOW(plain / (unsigned long)a >> 64) SHOW(plain % 10)
  SHOW(large >> (b & 127)) SHOW(plain >> (b & 127)) SHOW(plain << (a & 127) >> 64) SHOW(large < a) SHOW(plain < plain * plain)
  printf("%a %a\n", (double)large, (float)plain);
}

__attribute__((noinline)) int places(void) {
  char local;
  char *volatile frame = __builtin_frame_address(0), *volatile caller = __builtin_return_address(0);
  return frame - &local < 4096 && &local - frame < 4096 && caller != 0;
}

int main(void) {
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++) bits(inputs[i], inputs[j]), wide(inputs[i], inputs[j]);
  _Alignas(16) char buffer[40] = "0123456789abcdefghijklmnopqrstuvwxyz";
  char *aligned = __builtin_assume_aligned(buffer, 16);
  __builtin_prefetch(aligned), __builtin_prefetch(aligned + 8, 1, 0);
  __builtin___clear_cache(aligned, aligned + 8);
  __builtin_assume(inputs[0] == 1);
  memmove(aligned + 1, aligned, 23), __builtin_memcpy_inline(aligned + 30, "ABC", 3);
  __builtin___memcpy_chk(aligned, "xy", inputs[0], __builtin_object_size(aligned, 0));
  if (__builtin_expect_with_probability(inputs[0] == 2, 0, 0.9)) __builtin_trap();
  if (__builtin_unpredictable(inputs[0] == 3)) __builtin_debugtrap();
  printf("%s %s %d %d\n", buffer, __builtin_align_down(aligned + 21, 16), places(), __builtin_flt_rounds());
}

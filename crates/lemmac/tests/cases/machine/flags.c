// Arithmetic whose flags are used, on every pair of some edge values.
// run: all
#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 u128;
typedef __int128 i128;

static uint64_t hash;
__attribute__((noinline)) static void see(u128 value) {
  hash = (hash ^ (uint64_t)value) * 1099511628211u + (uint64_t)(value >> 64);
  hash ^= hash >> 29;
}

#define CHECKED(T, operation, right) \
  do { \
    T result; \
    see(__builtin_##operation##_overflow(a, right, &result) ? 77 : result); \
    if (__builtin_##operation##_overflow(b, right, &result)) see(result); \
  } while (0)

#define TRY(T, U) \
  __attribute__((noinline)) static void try_##T(T a, T b) { \
    CHECKED(T, add, b); CHECKED(T, sub, b); CHECKED(T, mul, b); \
    CHECKED(T, add, (T)5); CHECKED(T, add, (T)-5); CHECKED(T, sub, (T)1); \
    T difference = (U)a - (U)b, sum = (U)a + (U)b, mask = a & b; \
    see(difference > 0 ? a : b); see(sum < 0 ? 3 : sum); see(mask <= 0 ? b : mask); \
    see(a < b ? difference : sum); see(a > b ? difference : (T)((U)b - (U)a)); \
    see((a > b) - (b > a)); see(a <= b); see(a == (T)-(U)b); see(mask == a); \
    see(a < 0 ? b : 0); see(a > 0x1111110 ? 8 : -8); see(a == 0x123456); see((T)(a & 0x300c00)); \
    see(a > 3 && b < 9 ? a : b); see(a == 1 || (double)a < (double)b); \
    if (a > 0 && a < 99) for (T count = a; --count > 0;) see(count); \
  }

TRY(int8_t, uint8_t) TRY(int16_t, uint16_t) TRY(int32_t, uint32_t) TRY(uint32_t, uint32_t)
TRY(int64_t, uint64_t) TRY(uint64_t, uint64_t) TRY(i128, u128) TRY(u128, u128)

__attribute__((noinline)) static void constants(void) {
  see(0x0ff012340ff00ff0); see(0x1234567812345678); see(0x00ffff0000ffff3c); see(0x7ffe7ffe01f801f8);
  see(0xb6b6b6b6b6b6b6b6); see(0xff0000ffff3fffe1); see(0x5555555555550123); see(0x0123456789abcdef);
  see(0xffff1234ffffffff); see(0x00000000fffe1234); see(0x3c3c3c3c3c3c3c3d); see(0x8001800180018181);
  see(0xaaaaaaaa55555555); see(0x0f0f0f0ff0f00f0f); see(0x03ffffe007ffff80); see(0xfc00001ff800007f);
}

static volatile u128 edges[40] = {0, 1, 2, 5, -1, -2, -5, 0x123456, 0x1111110, 0x1111111, 97};

int main(void) {
  int count = 11;
  for (int width = 8; width <= 128; width *= 2) {
    u128 half = (u128)1 << (width - 1);
    edges[count++] = half, edges[count++] = half - 1, edges[count++] = half + 3;
    edges[count++] = half * 2, edges[count++] = -half;
  }
  for (int left = 0; left < count; left++) {
    for (int right = 0; right < count; right++) {
      u128 a = edges[left], b = edges[right];
      try_int8_t(a, b), try_int16_t(a, b), try_int32_t(a, b), try_uint32_t(a, b);
      try_int64_t(a, b), try_uint64_t(a, b), try_i128(a, b), try_u128(a, b);
    }
    printf("%llx\n", (unsigned long long)hash);
  }
  constants();
  printf("%llx\n", (unsigned long long)hash);
}

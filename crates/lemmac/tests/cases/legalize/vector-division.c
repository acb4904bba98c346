// Vectors divided by constants that are alike or differ by lane: every byte, and the edges of wider lanes.
// run: all
#include <stdint.h>
#include <stdio.h>

static uint64_t hash;

#define TRY(T, lanes, ...) \
  do { \
    typedef T Vector __attribute__((vector_size(lanes * sizeof(T)))); \
    const Vector divisors = {__VA_ARGS__}; \
    volatile Vector input = (Vector){0} + (T)number; \
    Vector quotients = input / divisors, remainders = input % divisors; \
    volatile Vector output = quotients * 3 + remainders; \
    for (int lane = 0; lane < lanes; lane++) hash = hash * 1000003 + output[lane]; \
  } while (0)

__attribute__((noinline)) static void try(uint64_t number) {
  TRY(uint8_t, 8, 1, 2, 3, 7, 14, 128, 129, 255);
  TRY(int8_t, 8, 1, 2, -3, 7, -14, 127, -128, 64);
  TRY(int8_t, 4, 2, -128, 64, -4);
  TRY(uint16_t, 4, 7, 7, 7, 7);
  TRY(int16_t, 8, 1, 95, -98, 1003, -32768, 32767, 8, -7);
  TRY(uint32_t, 4, 1, 7, 0x80000001, 0xffffffff);
  TRY(int32_t, 4, 1, -7, 0x7fffffff, INT32_MIN);
  TRY(int32_t, 2, 8, 8);
  TRY(int64_t, 2, 16, INT64_MIN);
}

int main(void) {
  for (int top = 0; top < 64; top += 8) {
    for (int byte = 0; byte < 256; byte++) try((uint64_t)byte << top), try(((uint64_t)byte << top) - 1);
    printf("%llx\n", (unsigned long long)hash);
  }
}

// check: opt -O2
// run: all
#include <stdint.h>
#include <stdio.h>

// want 1: store i32
void little_endian(uint8_t *out, uint32_t x) { out[0] = x, out[1] = x >> 8, out[2] = x >> 16, out[3] = x >> 24; }

// want 2: bswap.i64
void big_endian(uint8_t *out, uint64_t x) { for (int i = 0; i < 8; i++) out[i] = x >> (56 - 8 * i); }

// want 1: store i32 67305985
void constants(uint8_t *out) { out[3] = 4, out[0] = 1, out[2] = 3, out[1] = 2; }

// want no: store i16
void past_the_top(uint8_t *out, int32_t x) { out[0] = x >> 20, out[1] = x >> 28; }

// want no: store i32
void halves_exchanged(uint16_t *out, uint32_t x) { out[0] = x >> 16, out[1] = x; }

// want no: store i16
int read_between(uint8_t *out, uint8_t *other) { out[0] = 1; int seen = *other; out[1] = 2; return seen; }

int main(void) {
  static _Alignas(2) uint8_t bytes[26];
  static volatile uint64_t number = 0x8182838485868788;
  little_endian(bytes + 1, number), big_endian(bytes + 5, number), constants(bytes + 13);
  past_the_top(bytes + 17, number), halves_exchanged((uint16_t *)(bytes + 20), number);
  printf("%d", read_between(bytes + 24, bytes + 24));
  for (int i = 0; i < 26; i++) printf(" %x", bytes[i]);
}

// Loops over arrays at every short length, with each kind of counter and test, and loops whose counters wrap.
// run: all
#include <stdint.h>
#include <stdio.h>

#define LOOP __attribute__((noinline)) static
static int32_t words[700], others[700];
static uint8_t bytes[700];

LOOP int up(const int32_t *a, int from, int to) { int sum = 0; for (int i = from; i < to; i++) sum = sum * 3 % 1001 + a[i]; return sum; }
LOOP unsigned through(const int32_t *a, unsigned to) { unsigned sum = 0; for (unsigned i = 0; i <= to; i++) sum += a[i]; return sum; }
LOOP void down(int32_t *a, int count) { for (int i = count - 1; i >= 0; i--) a[i + 1] = a[i] + 1; }
LOOP void by_pairs(int32_t *a, const int32_t *b, long count) { for (long i = 1; i < count; i += 2) a[i] = b[i - 1] - b[i + 1]; }
LOOP uint8_t *copy(uint8_t *to, const uint8_t *from, unsigned count) { while (count--) *to++ = *from++; return to; }
LOOP void until(int32_t *a, int32_t *end) { do *a ^= 5; while (++a < end); }
LOOP void backwards(int32_t *start, int32_t *a) { while (a != start) a--, *a = a[1] >> 1; }
LOOP int last_index(int32_t *a, int count) { int i = 0; do a[2 * i + 3] = i; while (++i < count); return i; }
LOOP unsigned wrapping(const uint8_t *a, uint8_t index, int count) { unsigned sum = 0; for (int i = 0; i < count; i++) sum += a[index++]; return sum; }
LOOP unsigned past_the_top(const uint8_t *a, unsigned from, unsigned to) { unsigned sum = 0; for (unsigned i = from; i != to; i++) sum += a[i + 20]; return sum; }
LOOP int fibonacci(int32_t *a, int count) { int x = 0, y = 1; for (int i = 0; i < count; i++) { int z = x + y; x = y, y = z & 255; a[i] = x; } return y; }
LOOP int first_set(const int32_t *a) { for (int i = 7; i >= 0; i--) if (a[i] & 8) return i; return -1; }
LOOP void square(int32_t *a) { for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) if (a[4 * i + j] & 1) a[4 * j + i] += i; }

int main(void) {
  for (int count = 0; count < 23; count++) {
    for (int i = 0; i < 700; i++) words[i] = i * 37 % 101 + count, others[i] = i ^ 9, bytes[i] = i * 7;
    printf("%d %d %u ", up(words + 30, -5, count - 8), up(words, count, 3), through(words, count));
    down(words + 40, count), by_pairs(words + 80, others, count), until(words + 120, words + 118 + count);
    backwards(words + 160, words + 160 + count);
    printf("%d %d ", (int)(copy(bytes + 3, bytes + 1, count) - bytes), last_index(words + 200, count - 2));
    printf("%u %u ", wrapping(bytes, 250, count), past_the_top(bytes, -10, count - 10));
    printf("%d %d ", fibonacci(words + 300, count), first_set(words + count));
    square(words + 400);
    unsigned hash = 0;
    for (int i = 0; i < 700; i++) hash = hash * 31 + words[i] + bytes[i];
    printf("%x\n", hash);
  }
}

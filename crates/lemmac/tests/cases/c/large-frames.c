// run: all
// Offsets that fit no addressing mode, for locals, spills and arguments on the stack.
#include <stdio.h>
#include <string.h>

static volatile int seed = 3;

__attribute__((noinline)) void touch(void *data, size_t size) { memset(data, seed++, size); }

#define EACH(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13)
#define MAKE(N) long whole##N = seed + N; double part##N = seed * (N + 0.5);
#define USE(N) total = total * 3 + whole##N + (long)part##N;

#define FRAME(SIZE)                                                                                            \
  __attribute__((noinline)) unsigned long frame_##SIZE(long a, long b, long c, long d, long e, long f, long g, \
                                                       long h, char i, double j, long k) {                     \
    char low[3], middle[SIZE];                                                                                 \
    struct { short half; long word; float single; } high;                                                      \
    EACH(MAKE)                                                                                                 \
    touch(low, sizeof low), touch(middle, sizeof middle), touch(&high, sizeof high);                           \
    unsigned long total = a + b + c + d + e + f + g + h + 10 * i + (long)j + 100 * k;                          \
    EACH(USE)                                                                                                  \
    middle[SIZE - 2] = i, high.single = j;                                                                     \
    return total + low[2] + middle[0] + middle[SIZE - 1] + middle[SIZE - 5 + seed % 4] + high.half + high.word; \
  }
#define SIZES(F) F(250) F(500) F(4000) F(4100) F(33000) F(70001) F(3000000)
SIZES(FRAME)

int main(void) {
#define CALL(SIZE) printf("%lx\n", frame_##SIZE(1, 2, 3, 4, 5, 6, 7, 8, 9, 10.5, 11));
  SIZES(CALL)
}

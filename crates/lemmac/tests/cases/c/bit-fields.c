// run: all
#include <stdio.h>

struct plain { unsigned a : 1; int b : 5; unsigned c : 11; int d : 15; long e : 33; unsigned long f : 31; };
struct __attribute__((packed)) packed { int a : 3; unsigned b : 21; long c : 59; unsigned d : 7; long e : 46; };
struct wide { __int128 a : 100; unsigned __int128 b : 27; _Bool c : 1; };
struct __attribute__((packed)) three_bytes { int a : 20; unsigned b : 4; };

static volatile long source = 0x7a5c3e1f9b8d6427;
static struct packed initialized = {-2, 0x12345, -0x123456789abcd, 99, 0x1fffffffffff};

#define SHOW(S) printf("%ld %ld %ld %ld %ld\n", (long)(S).a, (long)(S).b, (long)(S).c, (long)(S).d, (long)(S).e)
#define EXERCISE(NAME, T)                                                            \
  __attribute__((noinline)) void NAME(T *fields, long value) {                       \
    fields->a = value, fields->b = value >> 3, fields->c = value >> 9;               \
    SHOW(*fields);                                                                   \
    fields->d ^= value >> 20, fields->e = fields->c + fields->b, fields->b >>= 1;    \
    if (fields->a < 0 || fields->d > 50) fields->c = ~fields->c;                     \
    SHOW(*fields);                                                                   \
  }
EXERCISE(in_plain, struct plain)
EXERCISE(in_packed, struct packed)
EXERCISE(in_volatile, volatile struct packed)

__attribute__((noinline)) struct three_bytes swap(struct three_bytes old) { return (struct three_bytes){old.b - 9, old.a}; }

int main(void) {
  SHOW(initialized);
  for (int shift = 0; shift < 40; shift += 7) {
    long value = (shift & 1 ? -source : source) >> shift;
    // Each field is set by masking memory that is not initialized.
    struct plain local;
    local.d = 1, local.e = 2, local.f = value;
    in_plain(&local, value);
    in_packed(&initialized, value);
    in_volatile(&initialized, ~value);
    struct wide wide = {(__int128)value * value, value, value & 8};
    wide.a = -wide.a, wide.b += 5;
    struct three_bytes three[2] = {{value, value >> 4}, {1, 2}};
    three[0] = swap(three[0]);
    printf("%lx %lx %lx %x %d %d %d %d\n", (long)local.f, (long)(wide.a >> 64), (long)wide.a, (int)wide.b, wide.c, three[0].a,
           three[0].b, three[1].a);
  }
}

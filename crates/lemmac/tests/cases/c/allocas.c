// run: all
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noinline))

static volatile int seven = 7;

// Through a volatile, so that the compiler cannot take the alignment on trust.
APART int misalignment(void *pointer, int align) {
  volatile uintptr_t address = (uintptr_t)pointer;
  return address % align;
}

APART long on_stack(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return a + b + c + d + e + f + g + h + 100 * i + 1000 * j;
}

// Arguments that go to the stack must not land on what was allocated.
APART long dynamic(int size) {
  long fixed[2] = {size, misalignment(fixed, 8)};
  unsigned char *first = memset(alloca(size), 1, size), *second = memset(alloca(size * 3), 2, size * 3);
  long total = on_stack(1, 2, 3, 4, 5, 6, 7, 8, -1, -2) + misalignment(first, 16) + misalignment(second, 16);
  for (int i = 0; i < size; i++) total += first[i] + 10 * second[i] + 100 * second[2 * size + i];
  return total + fixed[0] + fixed[1];
}

// Without giving each array back, this would take 2 GB of stack.
APART long in_loop(int size) {
  long total = 0;
  for (int round = 0; round < 20000; round++) {
    char array[size * 15000 + round % 3];
    array[0] = round, array[sizeof array - 1] = 1;
    total += misalignment(array, 1) + array[0] + array[sizeof array - 1];
  }
  return total;
}

APART int over_aligned(int depth) {
  _Alignas(64) char small[3] = {1, 2, 3};
  _Alignas(4096) int page[5] = {depth};
  int wrong = misalignment(small, 64) + misalignment(page, 4096);
  return wrong + (depth ? over_aligned(depth - 1) : 0) + small[2] + page[0];
}

// Arguments on the stack, aligned locals and dynamic ones each need a base of their own.
APART long all_at_once(long a, long b, long c, long d, long e, long f, long g, long h, int size, long last) {
  _Alignas(128) long aligned[2] = {a, h};
  long array[size];
  char *extra = __builtin_alloca_with_align(size, 8 * 256);
  for (int i = 0; i < size; i++) array[i] = i * last, extra[i] = i;
  long wrong = misalignment(aligned, 128) + misalignment(extra, 256) + misalignment(array, 8);
  return wrong + on_stack(b, c, d, e, f, g, aligned[0], aligned[1], array[size - 1], extra[size - 1]) + last;
}

int main(void) {
  printf("%ld %ld\n", dynamic(seven), dynamic(seven * 1001));
  printf("%ld %d\n", in_loop(seven), over_aligned(seven));
  printf("%ld\n", all_at_once(1, 2, 3, 4, 5, 6, 7, 8, seven, 11));
}

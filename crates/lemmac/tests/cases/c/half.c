// Armv8.0 computes with `half` through conversions. A fused product and sum is still rounded only once.
// check: compile -O2
// run: all
#include <stdio.h>
#include <string.h>

static volatile _Float16 values[] = {0, -0.0, 1, -1.5, 0.1, 3, 683, 2048, 65504, -65504, 0x1p-24, 0x1p-14, 1.001, __builtin_inf()};

static void print(_Float16 value) {
  unsigned short bits;
  memcpy(&bits, &value, 2);
  printf(" %x", value == value ? bits : 0xffff);
}

// 3 * 683 is half way between two halves, and a float would lose a tiny addend that breaks the tie. LLVM's build does.
// want: fmadd d
__attribute__((noinline)) static _Float16 fused(_Float16 a, _Float16 b, _Float16 c) { return __builtin_fmaf16(a, b, c); }

int main(void) {
  enum { COUNT = sizeof values / sizeof *values };
  for (int left = 0; left < COUNT; left++) {
    for (int right = 0; right < COUNT; right++) {
      _Float16 a = values[left], b = values[right];
      print(a + b), print(a - b), print(a * b), print(a / b), print(a < b ? -a : __builtin_fabsf16(b));
      print(__builtin_elementwise_sqrt(a)), print(left * 4999 - right), print((double)a * 1.0001);
      printf(" %d\n", a > -100 && a < 100 ? (int)a : a == b);
    }
  }
  print(fused(values[4], values[6], values[3]));
}

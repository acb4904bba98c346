// run: all
// halves: HALF
// link: lld pie, gnu pie
// clang: -std=c++17 -fno-exceptions
// Both halves define the same functions and variables. The linker keeps one copy, with its tables and its constructor.
#include <stdio.h>

inline int announced = puts("constructed once");

template <int N> __attribute__((noinline)) double step(int key) {
  static int calls;
  switch (key) {
  case 0: calls += N; case 1: calls *= 3; break; case 2: puts("two"); case 3: calls ^= 5; break; case 4: return 0.123;
  }
  return ++calls * 1.2345;
}

struct Shape {
  virtual int sides() const { return 0; }
};
struct Square : Shape {
  int sides() const override { return 4; }
};

double from_other_half(const Shape &shape, int key);

#if HALF == 1
int main() {
  for (int key = 0; key < 6; key++) {
    double first = step<2>(key);
    printf("%g %g\n", first, from_other_half(Square(), key));
  }
}
#else
double from_other_half(const Shape &shape, int key) { return step<2>(key) + shape.sides() + Square().sides() + !announced; }
#endif

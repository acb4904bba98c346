// The tests of the debugger name lines of this file.
#include <stdio.h>

typedef struct {
  enum { CIRCLE, SQUARE = 7 } kind;
  unsigned flags : 3;
  int tilt : 5;
  union { int side; float radius; };
  const char *name;
} Shape;
static int calls;
__attribute__((noinline)) int report(int area) { return printf("%d\n", area) + calls; }
static inline int tilted(const Shape *of, int area, int by) { return report(area) + of->tilt * by; }
static inline int area(const Shape *shape, int scale) {
  _Alignas(64) int aligned = ++calls;
  int row[scale], sum = 0;
  for (int i = 0; i < scale; i++) row[i] = i * 16, sum += shape->side * shape->side;
  return tilted(shape, sum, 7) + row[1] + aligned;
}

__attribute__((noinline)) int total(const Shape *shape, int count) {
  int sum = 0;
  for (int round = 0; round < count; round++) sum += area(shape, 3);
  return sum + shape->flags + count;
}

int main(int count, char **words) {
  Shape tile = {SQUARE, 5, -2, {4}, "tile"};
  if (!words) return 1;
  return total(&tile, count + 1) < 0;
}

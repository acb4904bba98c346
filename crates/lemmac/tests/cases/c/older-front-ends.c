// run: clang-15 -O1 -g | compile -O2
// run: clang-15 -O0 -g -S | compile -O0
// run: clang-16 -O2 -S | compile -O2
// run: clang-19 -O2 -g | compile -O2
// run: clang-22 -O2 -g -S | compile -O2
int printf(const char *, ...);

struct row { int cells[7]; } data = {{1, 2, 3, 4, 5, 6, 7}};
int *last = &data.cells[6];

__attribute__((noinline)) int total(const struct row *row, long count) {
  struct row copy = *row;
  int sum = 0;
  for (long i = 0; i < count; i++) sum += copy.cells[i];
  return sum;
}

int main(void) { printf("%d\n", total(&data, *last)); }

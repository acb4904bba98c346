// run: compile -O2
// link: lld shared, gnu shared
// clang: -fPIC
// halves: HALF
// Both objects have the inline function, its table and the type, and the linker keeps one of each.
#include <cstdio>

struct Problem { int code; };
void fail(int code);
int in_library(int code);

__attribute__((noinline)) inline int guarded(int code) {
  try { fail(code); } catch (Problem &problem) { return problem.code; }
  return 0;
}

#if HALF == 1
void fail(int code) {
  if (code > 1) throw Problem{code};
  if (code > 0) throw 0.5;
}

int main() {
  for (int code = 0; code < 3; code++) std::printf("%d\n", in_library(code));
  std::printf("%d\n", guarded(4));
}
#else
int in_library(int code) {
  try { return guarded(code); } catch (double) { return -1; }
}
#endif

// Inlining at an invoke: the callee's clean-ups run, and the caller still catches what the callee does not.
// run: opt -O2
// run: opt -passes=inline
#include <cstdio>

struct Noisy {
  int id;
  ~Noisy() { std::printf("drop %d\n", id); }
};

__attribute__((noinline)) static void fail(int kind, int when) {
  if (kind == when && kind % 2) throw kind;
  if (kind == when) throw kind * 0.5;
}

static int inner(int kind) {
  Noisy noisy{1};
  try {
    fail(kind, 1);
    fail(kind, 2);
  } catch (int) {
    return -1;
  }
  return 10;
}

static int middle(int kind) {
  fail(kind, 3);
  Noisy noisy{2};
  int result = inner(kind);
  fail(kind, 4);
  return result + 1;
}

int main() {
  for (int kind = 0; kind < 7; kind++) {
    int progress = 0;
    try {
      fail(kind, 5);
      progress = 1;
      progress = middle(kind);
      fail(kind, 6);
    } catch (double half) {
      std::printf("double %g\n", half);
    } catch (int whole) {
      std::printf("int %d\n", whole);
    }
    std::printf("progress %d\n", progress);
  }
}

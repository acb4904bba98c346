// run: all
// link: lld pie, gnu static
// clang: -std=c++14
// Landing pads find their values, whether in saved registers or in the frame, and catch what their clauses say.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>

#define OPAQUE __attribute__((noinline))

namespace {
struct Private { int code; };
struct Base { virtual ~Base() {} };
struct Derived : Base {};
struct Noisy {
  long id;
  ~Noisy() { std::printf("drop %ld\n", id); }
};
struct Three { long first, second, third; };
struct Pair { double first, second; };
}

static volatile long one = 1;

OPAQUE static long step(long kind, long when) {
  if (kind != when) return kind * 3 + when;
  switch (kind % 4) {
    case 0: throw int(kind);
    case 1: throw Private{int(kind)};
    case 2: throw Derived();
    default: throw "text";
  }
}

OPAQUE static Three three(long kind) { return {step(kind, 1), 2, 3}; }
OPAQUE static Pair pair(long kind) { return {step(kind, 2) * 0.5, 4}; }
OPAQUE static __int128 wide(long kind) { return (__int128)step(kind, 3) << 70; }
OPAQUE static bool truth(long kind) { return step(kind, 4) & 1; }
OPAQUE static long many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long kind) {
  return a + b + c + d + e + f + g + h + i + step(kind, 5);
}
static long (*volatile indirect)(long, long) = step;

// The calls share a pad, whose phis get constants from some and results from others.
OPAQUE static long results(long kind) {
  long progress = 0;
  double scale = 1.5;
  try {
    progress = three(kind).first;
    scale = pair(kind).first;
    progress = 77;
    progress += long(wide(kind) >> 69);
    if (truth(kind)) scale = -scale;
    progress = many(1, 2, 3, 4, 5, 6, 7, 8, progress, kind);
    progress ^= indirect(kind, 6);
  } catch (const Private &caught) {
    progress += caught.code;
  } catch (const Base &) {
    progress = -progress;
  } catch (...) {
    scale *= 2;
  }
  return progress * 100 + long(scale * 4);
}

// More values than there are saved registers.
OPAQUE static double pressure(long kind) {
#define ALL(F) F(a) F(b) F(c) F(d) F(e) F(f) F(g) F(h) F(i) F(j) F(k) F(l) F(m)
#define DECLARE(N) long N = one + sum++; double N##N = one * 0.25 + N;
#define CHANGE(N) N += step(kind, sum++ - 13); N##N *= 1.5;
#define ADD(N) total = total * 3 + N + N##N;
  long sum = 0;
  ALL(DECLARE)
  for (int round = 0; round < 2; round++) try {
    ALL(CHANGE)
  } catch (int number) {
    a += number, mm -= number;
  } catch (...) {
    sum -= 5;
  }
  double total = 0;
  ALL(ADD)
  return total;
}

OPAQUE static long cleans_up(long kind) {
  Noisy first{kind};
  char *room = (char *)__builtin_alloca(kind * 40 + 8);
  room[kind] = step(kind, 0);
  Noisy second{room[kind]};
  try {
    return step(kind, 1) + step(kind, 2);
  } catch (Private &) {
    Noisy third{-1};
    throw;
  }
}

OPAQUE static long filtered(long kind) throw(int, Private) { return step(kind, kind); }
OPAQUE static long never_throws(long kind) noexcept { return step(kind, kind); }

// A call outside every `try` must still be in the table, and the path that returns early has no frame.
OPAQUE static long partly_guarded(long kind) {
  if (kind > 5) return kind;
  long before = step(kind, 0);
  try { before += step(kind, 1); } catch (Private &) { before = 9; }
  return before + step(kind, 2);
}

int main() {
  for (long kind = 0; kind < 8; kind++) {
    std::printf("%ld %.17g\n", results(kind), pressure(kind));
    for (auto function : {cleans_up, partly_guarded}) try {
      std::printf("%ld\n", function(kind));
    } catch (int) { std::puts("int"); } catch (Private) { std::puts("private"); } catch (Base &) { std::puts("base"); }
  }
  std::set_unexpected([] { std::puts("unexpected"); throw 40; });
  for (long kind = 0; kind < 3; kind++)
    try { filtered(kind); } catch (int number) { std::printf("%d\n", number); } catch (Private) { std::puts("private"); }
  std::set_terminate([] { std::puts("terminate"); std::exit(0); });
  try { never_throws(one); } catch (...) { std::puts("escaped"); }
  return 1;
}

// run: all
// clang: -funwind-tables
// Functions with paths that need no frame. The unwinder must find its way from each path that has one.
#include <stdio.h>
#include <unwind.h>

#define APART __attribute__((noinline))

static _Unwind_Reason_Code count_frame(struct _Unwind_Context *context, void *count) {
  ++*(int *)count;
  return _URC_NO_REASON;
}

APART long depth(long salt) {
  int count = 0;
  _Unwind_Backtrace(count_frame, &count);
  return count * 1000 + salt;
}

APART long early_return(long *cache, long key) {
  if (*cache == key) return 1;
  return depth(key) + depth(*cache) + key;
}

APART long two_prologues(long kind, long value) {
  if (kind == 0) return depth(value) * value;
  if (kind == 1) return value + 1;
  if (kind == 2) return depth(kind) - value;
  return value ^ kind;
}

APART long shared_ending(long *out, long value) {
  if (value & 1) value = depth(value);
  if (value & 2) *out += value;
  return value * 3;
}

APART long frame_before_loop(long count) {
  long sum = 0;
  while (count-- > 0) sum += depth(count);
  return sum;
}

APART void fill(long *out) { *out = depth(5); }

// The ending reads the frame through a pointer.
APART long escaped_local(long *given) {
  long local;
  if (!given) fill(given = &local);
  return *given;
}

int main(void) {
  long base = depth(0);
  for (long index = 0; index < 4; index++) {
    long cell = 2;
    printf("%ld ", early_return(&cell, index) - base);
    printf("%ld ", two_prologues(index, 7) - base);
    printf("%ld ", shared_ending(&cell, index) - base);
    printf("%ld ", frame_before_loop(index) - base);
    printf("%ld\n", escaped_local(index & 1 ? &cell : 0) - base);
  }
  return 0;
}

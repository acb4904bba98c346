// run: all
// link: lld pie, gnu static
// The unwinder must find each caller, whatever its callee's frame is like.
#include <stdio.h>
#include <string.h>
#include <unwind.h>

#define FRAME __attribute__((noinline, disable_tail_calls)) int

int main(void);
FRAME innermost(void), large_frame(int), dynamic_frame(int), aligned_frame(int), late_frame(int), saves_registers(int);

static volatile int one = 1;
static void *volatile escape;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *count) {
#define NAME(F) if (_Unwind_GetRegionStart(context) == (_Unwind_Ptr)F) puts(#F), ++*(int *)count;
  NAME(innermost) NAME(large_frame) NAME(dynamic_frame) NAME(aligned_frame) NAME(late_frame) NAME(saves_registers) NAME(main)
  return _URC_NO_REASON;
}

FRAME innermost(void) {
  int count = 0;
  _Unwind_Backtrace(visit, &count);
  return count;
}

FRAME large_frame(int n) {
  char buffer[70000];
  escape = memset(buffer, n, sizeof buffer);
  return innermost() + buffer[n];
}

FRAME dynamic_frame(int n) {
  char buffer[n * 100];
  escape = memset(buffer, n, sizeof buffer);
  return large_frame(n) + buffer[n];
}

FRAME aligned_frame(int n) {
  _Alignas(256) char buffer[16];
  escape = memset(buffer, n, sizeof buffer);
  return dynamic_frame(n) + buffer[n];
}

// A return comes before the call, so the rule for unwinding has to be put back after it.
FRAME late_frame(int n) {
  if (n == 0) return 0;
  if (__builtin_expect(n == 2, 1)) return puts("never") + n;
  return aligned_frame(n) + n;
}

FRAME saves_registers(int n) {
  int a = one, b = one, c = one, d = one;
  double e = one, f = one;
  int inner = late_frame(n);
  return ((inner * a + b) * c + d) * e + f;
}

int main(void) { printf("%d\n", saves_registers(one)); }

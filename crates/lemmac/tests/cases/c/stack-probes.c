// run: compile -O2
// run: compile -O0
// clang: -fstack-clash-protection
// A frame that is larger than the guard page must not step over it into the memory below.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096, BELOW = 64 * PAGE, STACK = 8 * PAGE };

static sigjmp_buf faulted;
static volatile int size, result;
static char *volatile escape;

static void on_fault(int signal) { siglongjmp(faulted, 1); }

static void small(void) { char buffer[3 * PAGE]; escape = buffer, escape[0] = 1, result = buffer[0]; }
static void large(void) { char buffer[20 * PAGE]; escape = buffer, escape[0] = 2, result = buffer[0]; }
static void dynamic(void) { char buffer[size]; escape = buffer, escape[0] = 3, result = buffer[0]; }

static void on_own_stack(void (*function)(void), char *stack) {
  static ucontext_t outer, inner;
  if (sigsetjmp(faulted, 1)) return (void)puts("guard");
  getcontext(&inner);
  inner.uc_stack.ss_sp = stack, inner.uc_stack.ss_size = STACK, inner.uc_link = &outer;
  makecontext(&inner, function, 0);
  swapcontext(&outer, &inner);
  printf("%d\n", result);
}

int main(void) {
  static char for_signals[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = sizeof for_signals}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  char *memory = mmap(0, BELOW + PAGE + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + BELOW, PAGE, PROT_NONE);
  char *stack = memory + BELOW + PAGE;
  on_own_stack(small, stack);
  on_own_stack(large, stack);
  size = 5 * PAGE, on_own_stack(dynamic, stack);
  size = 30 * PAGE, on_own_stack(dynamic, stack);
}

// run: all
// link: lld pie, gnu pie, lld static
// halves: HALF
#include <pthread.h>
#include <stdio.h>

extern _Thread_local int elsewhere;
int read_elsewhere(void);

#if HALF == 1
static _Thread_local long zeroed[600];
_Thread_local int initialized = 41;
_Thread_local _Alignas(64) char aligned[3] = {1, 2, 3};
_Thread_local const char *text = "text";
static _Thread_local int dynamic __attribute__((tls_model("local-dynamic"))) = 5;
extern _Thread_local int by_offset __attribute__((tls_model("initial-exec")));

static void *work(void *argument) {
  long step = (long)argument;
  for (int i = 0; i < 600; i++) zeroed[i] += step * i;
  initialized += step, elsewhere += step, dynamic *= step, by_offset -= step, text++;
  char *volatile address = aligned;
  printf("%ld %d %d %d %d %s %d %d\n", zeroed[599], initialized, read_elsewhere(), dynamic, by_offset, text, address[2]++,
         (int)((long)address % 64));
  return 0;
}

int main(void) {
  work((void *)1);
  for (long step = 2; step < 4; step++) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)step);
    pthread_join(thread, 0);
  }
  work((void *)4);
}
#else
_Thread_local int elsewhere = 1000, by_offset;
int read_elsewhere(void) { return elsewhere; }
#endif

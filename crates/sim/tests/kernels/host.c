// Runs a kernel on the host, with a thread for each work-item of a work-group: operands on stdin, results on stdout.
#include <pthread.h>
#include <stdio.h>

enum { GROUP_SIZE = 64, ITEMS = 256, RESULTS = 256 };

void test(unsigned long *out, const unsigned long *in, unsigned *common);

_Thread_local unsigned ITEM, GROUP;
static pthread_barrier_t barrier;
static unsigned long out[ITEMS * RESULTS], in[ITEMS * 3];
static unsigned common[1024];

void BARRIER(void) { pthread_barrier_wait(&barrier); }

static void *work_item(void *index) {
  ITEM = (unsigned long)index;
  for (GROUP = 0; GROUP < ITEMS / GROUP_SIZE; GROUP++) {
    test(out, in, common);
    BARRIER();
  }
  return 0;
}

int main(void) {
  pthread_t threads[GROUP_SIZE];
  if (fread(in, sizeof in, 1, stdin) != 1) return 1;
  pthread_barrier_init(&barrier, 0, GROUP_SIZE);
  for (unsigned long index = 0; index < GROUP_SIZE; index++) pthread_create(&threads[index], 0, work_item, (void *)index);
  for (int index = 0; index < GROUP_SIZE; index++) pthread_join(threads[index], 0);
  return fwrite(out, sizeof out, 1, stdout) != 1 || fwrite(common, sizeof common, 1, stdout) != 1;
}

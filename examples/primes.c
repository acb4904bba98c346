#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 1000000 };

static bool is_composite[LIMIT];

int main(void) {
  int count = 0;
  for (long number = 2; number < LIMIT; number++) {
    if (is_composite[number]) continue;
    count++;
    for (long multiple = number * number; multiple < LIMIT; multiple += number) is_composite[multiple] = true;
  }
  printf("There are %d primes below %d.\n", count, LIMIT);
}

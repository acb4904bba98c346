// Joins that decide later branches, range checks at the ends of types, tables, and a loop with two entries.
// run: all
// run: opt -passes=sroa,jump-threading,simplifycfg,jump-threading,switch-to-lookup
#include <limits.h>
#include <stdio.h>

static int classify(int x) {
  if (x < 0) return -1;
  if (x >= '0' && x <= '9') return 1;
  return x == 3 || x == 4 || x == 5 ? 2 : 0;
}

__attribute__((noinline)) int statuses(int x, int y) {
  int status = classify(x), kept = x ^ y;
  if (status == 0) status = classify(y), kept++;
  if (status < 0) goto out;
  kept += status == 1 ? 10 : 20;
  if (y > INT_MAX - 2 || y < INT_MIN + 2) status = 7;
out:
  if (status) kept = ~kept;
  return status < 0 ? kept : kept / 2;
}

__attribute__((noinline)) void table(signed char x) {
  const char *name = "other";
  double weight = -1;
  long number = 70000;
  switch (x) {
  case -2: name = "low", weight = 0.5, number = -1; break;
  case -1: name = "near", weight = 1.5, number = 255; break;
  case 1: name = "one", number = 256; break;
  case 2: case 4: name = "even", weight = 4; break;
  }
  printf("%s %g %ld\n", name, weight, number);
}

__attribute__((noinline)) unsigned two_entries(unsigned x, int rounds) {
  int is_odd = x & 1;
  if (is_odd) goto odd;
even:
  x = x / 2 + 7;
  is_odd = 0;
odd:
  if (is_odd) x = 3 * x + 1;
  if (rounds-- == 0) return x;
  if (x % 3) goto even;
  is_odd = 1;
  goto odd;
}

int main(void) {
  static const int edges[] = {INT_MIN, INT_MIN + 1, INT_MIN + 2, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 47, 48, 57, 58, INT_MAX - 2, INT_MAX - 1};
  for (unsigned left = 0; left < sizeof edges / sizeof *edges; left++) {
    table(edges[left]);
    for (unsigned right = 0; right < sizeof edges / sizeof *edges; right++)
      printf("%d %u ", statuses(edges[left], edges[right]), two_entries(edges[left], right));
  }
}

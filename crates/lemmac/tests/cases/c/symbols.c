// run: all
// link: lld pie, gnu pie, lld static
// halves: HALF
// clang: -fcommon
// Aliases, ifuncs, weak and common symbols, names given by `asm`, and sections of the program's own.
#include <stdio.h>

int tentative[4];
extern int numbers[3], numbers_alias[3];
int twice(int), twice_alias(int), overridden(void), fallback(void), chosen(int);
int renamed(void) __asm__("other.name");
__attribute__((weak)) extern int absent;

struct entry { const char *name; int value; };
#define REGISTER(NAME, VALUE) \
  __attribute__((section("registry"), used, retain)) static const struct entry NAME = {#NAME, VALUE}

#if HALF == 1
REGISTER(first, 1);
REGISTER(second, 2);
extern const struct entry __start_registry[], __stop_registry[];
int overridden(void) { return 1; }
static int x0 = 4, sp = 5;
int *volatile like_registers[] = {&x0, &sp, &absent};

int main(void) {
  tentative[1] = 9;
  numbers_alias[1]++;
  printf("%d %d %d\n", twice(4), twice_alias(5), ((volatile int *)numbers)[1]);
  printf("%d %d %d %d\n", overridden(), fallback(), chosen(7), renamed());
  printf("%d %d %d\n", *like_registers[0] + x0, *like_registers[1] + sp, !like_registers[2] + !&absent);
  for (const struct entry *entry = __start_registry; entry < __stop_registry; entry++) printf("%s %d\n", entry->name, entry->value);
}
#else
REGISTER(third, 3);
int numbers[3] = {1, 2, 3};
extern int numbers_alias[3] __attribute__((alias("numbers")));
__attribute__((aligned(64))) int twice(int value) { return 2 * value + tentative[1]; }
int twice_alias(int) __attribute__((alias("twice")));
__attribute__((weak)) int overridden(void) { return 2; }
__attribute__((section("own_code"))) static int hidden_default(void) { return 30 + overridden(); }
int fallback(void) __attribute__((weak, alias("hidden_default")));
static int negate(int value) { return -value; }
static int (*choose(void))(int) { return negate; }
int chosen(int) __attribute__((ifunc("choose")));
int renamed(void) { return chosen(-77); }
#endif

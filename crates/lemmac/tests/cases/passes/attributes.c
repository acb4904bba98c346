// What each attribute of a function changes at -O2.
// check: opt -O2
// run: all
#include <stdio.h>

volatile int sink;
void note(int value) __attribute__((noinline));
int mixed(int x) { return (x * 7 + 3 ^ x >> 2) * (x | 9) + (x & 5) * (x + 11) - (x ^ 21); }
__attribute__((noinline)) int kept(int x) { return x + 1; }
__attribute__((always_inline)) static inline void forced(int x) { note(x), note(x + 1), note(x + 2), note(x + 3); }

// want no: phi|call
void plain(int n) { for (int i = 0; i < 4; i++) sink = mixed(i + n); }

// want: phi
// want: call.*@mixed
__attribute__((minsize)) void smallest(int n) { for (int i = 0; i < 4; i++) sink = mixed(i + n); }

// want: phi
// want: call.*@mixed
__attribute__((cold)) void seldom(int n) { for (int i = 0; i < 4; i++) sink = mixed(i + n); }

// want: alloca
// want: call.*@mixed
// want no: @forced
__attribute__((optnone)) void untouched(int n) { forced(mixed(n)); }

// want: call.*@kept
int calls_kept(int n) { return kept(n) * 2; }

// want no: @forced
__attribute__((minsize)) void calls_forced(int n) { forced(n), forced(-n); }

void note(int value) { printf("%d %d\n", value, sink); }

int main(void) { plain(1), untouched(2), smallest(3), calls_forced(calls_kept(4)), seldom(5), note(0); }

// -Os and -Oz give every function an attribute, as clang's own -Os does.
// check: opt -Os
// check: opt -Oz
// check: opt -passes=default<Os>
// check: clang-22 -Os -Xclang -disable-llvm-passes | opt -O2
// run: compile -Os
// run: compile -Oz
#include <stdio.h>

volatile int sink;
int mixed(int x) { return (x * 7 + 3 ^ x >> 2) * (x | 9) + (x & 5) * (x + 11) - (x ^ 21); }

// want: phi
// want: call.*@mixed
void neither_unrolled_nor_inlined(int n) { for (int i = 0; i < 4; i++) sink = mixed(i + n); }

int main(void) { neither_unrolled_nor_inlined(3), printf("%d\n", sink); }

// run: all
// link: lld pie, gnu pie, gnu static
#include <stdio.h>

#define SAY(NAME, ATTRIBUTE) __attribute__((ATTRIBUTE)) static void NAME(void) { puts(#NAME); }

SAY(start_last, constructor)
SAY(start_at_1000, constructor(1000))
SAY(start_at_200, constructor(200))
SAY(start_at_200_too, constructor(200))
SAY(start_very_last, constructor)
SAY(end_at_200, destructor(200))
SAY(end_first, destructor)
SAY(end_at_1000, destructor(1000))

static void by_section(void) { puts("by_section"); }
__attribute__((section(".init_array.300"), used)) static void (*entry)(void) = by_section;

int main(void) { puts("main"); }

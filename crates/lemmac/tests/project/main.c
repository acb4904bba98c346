#include "words.h"
#include <stdio.h>

#ifndef GREETING
#define GREETING "one two  three"
#endif

int main(void) { printf("%d\n", count_words(GREETING)); }

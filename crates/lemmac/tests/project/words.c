#include "words.h"

static int is_space(char letter) { return letter == ' ' || letter == '\n'; }

int count_words(const char *text) {
  int count = 0;
  for (const char *at = text; *at; at++)
    count += !is_space(*at) && (at == text || is_space(at[-1]));
  return count;
}

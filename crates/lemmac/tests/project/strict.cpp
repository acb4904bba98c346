#include "words.h"
#include <cstdio>

struct Empty {
  const char *why;
};

static int count_strictly(const char *text) {
  if (int count = count_words(text)) return count;
  throw Empty{"no words"};
}

int main() {
  try {
    return count_strictly("  ");
  } catch (const Empty &empty) {
    std::puts(empty.why);
  }
}

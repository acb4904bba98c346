// Calls of the C library that need no call, and those beside them that do.
// check: opt -O2
// run: all
#include <stdio.h>
#include <string.h>

// want no: call
int known(void) { return strcmp("abc", "abd") < 0 && !strncmp("abc", "abd", 2) && *strrchr("a/b/c", '/') == '/'; }

// want no: @str
int first_bytes(const char *a, const char *b) { return !strcmp(a, "") + 2 * (strncmp(a, b, 1) > 0); }

// want: @strcmp
int may_be_shorter(const char *a) { return !strcmp(a, "ab"); }

// want no: @strcpy
void copied(char *to) { strcpy(to, "a short text"); }

// want no: @memcmp
int orders(const char *a, const char *b) {
  return (memcmp(a, b, 3) < 0) + 2 * (memcmp(a, b, 7) > 0) + 4 * !memcmp(a, b, 11) + 8 * (memcmp(a, b, 16) < 0);
}

int main(void) {
  static volatile int where;
  char a[17] = "", b[17] = "";
  printf("%d %d %d", known(), first_bytes(a + where, b), may_be_shorter(a + where));
  for (int at = 0; at < 17; at++) {
    copied(a), copied(b);
    a[at + where] = 0x80, b[(at + 2) % 17] = 0xf0;
    printf(" %d %d %d", orders(a, b), orders(b, a), first_bytes(a, b));
  }
}

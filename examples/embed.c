/* Compiles IR in this process, and prints the assembly text. */
#include <lemmac.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
  const char *ir = count > 1 ? arguments[1] : "define i32 @third(i32 %x) {\n  %q = udiv i32 %x, 3\n  ret i32 %q\n}";
  const char *options[] = {"format=assembly", "triple=aarch64-linux-gnu", NULL};
  lemmac_result *result = lemmac_compile(ir, strlen(ir), options);
  size_t size;
  const unsigned char *text = lemmac_output(result, &size);
  int failed = text == NULL;
  fputs(lemmac_messages(result), stderr);
  if (!failed)
    fwrite(text, 1, size, stdout);
  lemmac_free(result);
  return failed;
}

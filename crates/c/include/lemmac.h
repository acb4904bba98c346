/* lemmac, an optimizing compiler for LLVM IR. Link with -llemmac_c. Any number of threads may compile at once. */
#ifndef LEMMAC_H
#define LEMMAC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lemmac_result lemmac_result;

/* Compiles `size` bytes of IR, as text or bitcode. It never returns NULL, and keeps neither pointer.
 *
 * `options` is NULL, or strings that end with a NULL. The first of each list is the default:
 *
 *   format=object|shared|assembly|ir|bitcode
 *   level=2|0|1|3|s
 *   passes=A,B   triple=TRIPLE   cpu=NAME   features=+A,-B   threads=N
 */
lemmac_result *lemmac_compile(const void *input, size_t size, const char *const *options);

/* The output, or NULL if the compilation failed. Its length goes to `*size`. It lives as long as the result. */
const unsigned char *lemmac_output(const lemmac_result *result, size_t *size);

/* The error or the warnings, a line each, or "". An error in text starts with LINE:COLUMN. It lives as long as the
 * result. */
const char *lemmac_messages(const lemmac_result *result);

/* Takes NULL too. */
void lemmac_free(lemmac_result *result);

#ifdef __cplusplus
}
#endif

#endif

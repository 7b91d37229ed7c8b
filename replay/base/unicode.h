/* Text of unknown encoding. */
#ifndef EARVIZ_UNICODE_H
#define EARVIZ_UNICODE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Copies `length` bytes to `out` as UTF-8 and a NUL, taking bytes that are not UTF-8 as Windows-1252. False
 * if that needs more than `size` bytes; `out` then holds the characters that fit.
 */
bool unicode_copy(char *out, size_t size, const char *text, size_t length);

#endif

/* Texts as pictures and screens show them. */
#ifndef EARVIZ_DISPLAY_TEXT_H
#define EARVIZ_DISPLAY_TEXT_H

#include "replay/base/text.h"

/* One line of UTF-8 or ASCII from any bytes, for free(). What cannot be shown becomes '?'. */
NEVER_NULL char *display_text_prepare(const char *text, bool ascii_only);

/* The characters of a prepared text, and the text after `count` of them, or its end. */
size_t display_text_count(const char *text);
const char *display_text_skip(const char *text, size_t count);

#endif

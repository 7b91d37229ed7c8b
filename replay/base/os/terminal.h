/* What the environment says of the user's terminal. */
#ifndef EARVIZ_TERMINAL_H
#define EARVIZ_TERMINAL_H

#include <stdbool.h>

/* TERM says that it takes no escape sequences. */
bool terminal_is_dumb(void);

/* NO_COLOR is set. */
bool terminal_declines_colour(void);

/* By the locale's name, because login nodes often lack the locale that ssh brings along. */
bool terminal_speaks_utf8(void);

#endif

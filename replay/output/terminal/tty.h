/* The terminal of standard output as a full screen. It is put back as it was on any exit or suspension. */
#ifndef EARVIZ_TTY_H
#define EARVIZ_TTY_H

#include "common/error.h"
#include "replay/base/os/cleanup.h"

#include <signal.h>
#include <stddef.h>
#include <termios.h>

/* What a terminal can show. */
struct tty_traits {
    size_t width, height;
    enum { TTY_PLAIN, TTY_256_COLOURS, TTY_TRUE_COLOUR } colours;
    bool ascii_only;
};

struct tty {
    struct tty_traits traits;
    struct termios before;
    sigset_t mask_before;
    struct cleanup cleanup;
    int signals; /* a descriptor */
    bool has_keys;
};

/* Whether standard output is a terminal that can move its cursor. */
bool tty_is_usable(void);

MUST_CHECK bool tty_open(struct tty *tty, struct error *error);
void tty_close(struct tty *tty);

/* Replaces the screen by lines that end in line feeds. */
void tty_show(const struct tty *tty, const char *lines);

enum { TTY_TIMEOUT = 0, TTY_REDRAW = 256, TTY_HANG_UP, TTY_LEFT, TTY_RIGHT };

/* A key's character, or one of the above. After TTY_REDRAW the traits may be new. It handles Ctrl-Z. */
int tty_wait(struct tty *tty, int timeout_ms);

#endif

/* The live view of a job as text: a screen for terminals, and lines for logs. */
#ifndef EARVIZ_WATCH_H
#define EARVIZ_WATCH_H

#include "replay/analysis/pulse.h"
#include "replay/analysis/summary.h"
#include "replay/output/scale.h"
#include "replay/output/tty.h"

struct watch_state {
    const struct job *job; /* NULL before the first record, and then only the next three are read */
    const char *awaited;   /* what is being waited for */
    const char *message;   /* the latest warning, or NULL */
    int64_t now_ms;
    const struct summary *summary;
    struct pulse pulse;
    const struct grid *grid; /* NULL while there is nothing to draw */
    struct scale scale;
};

/* The columns and bands that the screen has room for. The grid need not be filled yet. */
void watch_fit(const struct watch_state *state, const struct tty_traits *traits, size_t *columns,
               size_t *bands);

/* Appends the lines of the screen. */
void watch_put_screen(struct buffer *text, const struct watch_state *state, const struct tty_traits *traits);

/* Appends one line, with the time of the newest record. */
void watch_put_status(struct buffer *text, const struct watch_state *state);

/* A job that is still running has not failed to finish. */
bool watch_shows_finding(const struct watch_state *state, const struct finding *finding);

#endif

/* The live view of a job as text: a screen for terminals, and lines for logs. */
#ifndef EARVIZ_WATCH_H
#define EARVIZ_WATCH_H

#include "replay/analysis/live/latest.h"
#include "replay/analysis/summary/summary.h"
#include "replay/output/scale.h"
#include "replay/output/terminal/tty.h"

struct watch_finding {
    const char *key; /* stays the same while the text changes with the cost */
    const char *cost, *title, *text;
};

/* What is shown of a summary. */
struct watch_summary {
    bool ready;
    const char *without_findings; /* what to say if there are none */
    double energy_j, power_mean_w;
    const char *quality, *method; /* of the energy; "" if it is unknown */
    ARRAY(struct watch_finding) findings;
};

/* Appends a summary as bytes that another process can read. */
void watch_write_summary(struct buffer *bytes, const struct summary *summary);

/* Replaces *summary by one that points into the bytes. Without any, it is not ready. Free its findings. */
void watch_read_summary(struct watch_summary *summary, const struct buffer *bytes);

struct watch_state {
    const struct job *job; /* NULL before the first record, and then only the next three are read */
    const char *awaited;   /* what is being waited for */
    const char *message;   /* the latest warning, or NULL */
    int64_t now_ms;
    struct watch_summary summary;
    const struct job_status *status;
    const struct latest_power *power;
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

#endif

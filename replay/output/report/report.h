/* The dashboard of a job: web/report/ with the job's description and, in a file, its frames. */
#ifndef EARVIZ_REPORT_H
#define EARVIZ_REPORT_H

#include "replay/analysis/bins/total_power.h"
#include "replay/analysis/summary/summary.h"

/* The page has the figures and the power of so many steps. */
enum { REPORT_MAX_DETAILED_STEPS = 200 };

struct report {
    const char *title; /* NULL: the job's id and name */
    const struct grid_tracks
        *tracks;                   /* NULL before a running job's first record, and then the rest is unused */
    const struct summary *summary; /* for a file only */
    const struct measure *measures; /* all that the page may offer */
    size_t measure_count;
    size_t first_count;           /* the first so many are shown at first */
    double peak_gflops, peak_gbs; /* of a node's hardware, for the roofline; 0 where unknown */
    bool served;
    struct pass_settings settings;

    /* Set by report_plan. */
    ARRAY(struct frame *) frames;
    struct total_power power;
    size_t offered_count;              /* of the measures: those in the frames */
    size_t most_values, binned_values; /* the room for all frames, and for those that hold bins */
};

/* Has the pass fill the frames and the total power of a file. */
void report_plan(struct report *report, struct pass *pass);
void report_close(struct report *report);

/* For free(). */
NEVER_NULL char *report_title(const struct report *report);

/* Appends the members of a Job that come from its summary, without braces. */
void report_describe_summary(struct buffer *members, const struct summary *summary);

/*
 * Writes the Description of web/report/types.d.ts. `summary` is the text above, which may be of an earlier
 * state of the same nodes, or NULL if there is none yet. `reduction` is for frame_write.
 */
void report_describe(struct json *json, const char *name, const struct report *report, const char *summary,
                     size_t reduction);

/*
 * Appends the page. A served one has no data. A file stays under 5 MB: it has all measures and every sample
 * if they fit, else the first measures, and those reduced if they must be. The nodes that findings
 * single out are read again, for finer bins.
 */
MUST_CHECK bool report_compose(struct buffer *html, struct report *report, struct error *error);

#endif

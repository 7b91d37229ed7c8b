/* Samples as points of a roofline plot: the CPUs' floating-point rate against their memory traffic. */
#ifndef EARVIZ_ROOFLINE_H
#define EARVIZ_ROOFLINE_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/pass/pass.h"

struct roofline_point {
    const struct lane *lane; /* NULL where there is no such point */
    size_t track, order;     /* as in struct track_place */
    uint64_t number;         /* rises through a lane */
    int64_t time_ms;
    double gflops, gbs; /* both finite and above 0 */
};

struct roofline {
    ARRAY(struct roofline_point) points;
    uint64_t sample_count; /* that could be points */
    const struct grid_tracks *tracks;
    struct grid_window window;
};

/*
 * Takes all samples of the window if they are no more than the window's columns. Otherwise it takes about
 * that many, each as likely as any other, and those with the extreme rates and intensities.
 */
void roofline_add_to_pass(struct pass *pass, struct roofline *roofline, const struct grid_tracks *tracks,
                          struct grid_window window);
void roofline_destroy(struct roofline *roofline);

#endif

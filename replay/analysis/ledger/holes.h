/* The power in a claim's holes, the times that no sample covers: what its record leaves for them. */
#ifndef EARVIZ_HOLES_H
#define EARVIZ_HOLES_H

#include "replay/analysis/ledger/sharing.h"

/* By this share a power may be off that is held on for a time which nothing else tells about. */
#define HELD_ERROR (1.0 / 3)

/* What a claim's samples with power came to, as for the whole node. */
struct sampled_power {
    double covered_s, sums[RATE_COUNT];
    double lowest_w, highest_w, lowest_share, highest_share;
    struct node_reading first, last;
    double second_w; /* 0 while there is none */
    int64_t head_ms; /* the time before the first sample's window, which is the first hole */
    bool window_is_recorded;
};

struct hole_powers {
    bool head_is_apart; /* the first hole takes `head`; else it is like the rest */
    struct node_reading head, rest;
};

/*
 * `sampled` is of all the claim's samples, and `record` its record as for the whole node. `beside_earl` is as
 * in struct portion.
 */
struct hole_powers holes_estimate(const struct claim *claim, const struct sampled_power *sampled,
                                  const struct node_reading *record, bool beside_earl);

/* Without the sockets' powers, a record far above its samples is all that shows that these are a share. */
double holes_disputed_j(const struct claim *claim, const struct sampled_power *sampled);

/* By how much a record of the whole node and its samples differ, if no power in the holes explains it. */
double holes_contradicted_j(const struct claim *claim, const struct sampled_power *sampled);

#endif

/* The numbers by which jobs are compared, each taken from the keys of a summary row. */
#ifndef EARVIZ_FEATURE_H
#define EARVIZ_FEATURE_H

#include "replay/base/quantity.h"
#include "replay/base/text.h"
#include "replay/model/facts.h"

/* The strings belong to the caller. */
struct feature {
    const char *name, *label;
    const char *unit;       /* of an amount */
    const char *low, *high; /* what to call jobs at either end, or NULL */
    const char *none;       /* what to call jobs that lack its `zero_without`, or NULL */
    const char *key;
    const char *zero_without; /* where this key is missing or 0 the feature is 0, not unknown; or NULL */
    double whole;             /* what a share is of, unless `parts` has keys to add up */
    struct texts parts;
    bool is_share;
    bool shown_only; /* not used in the distance between jobs */
};

struct feature_set {
    const char *name;
    struct texts needs; /* a job must have one of these keys above 0, if there are any */
    ARRAY(struct feature) features;
};

void feature_set_destroy(struct feature_set *set);

/* Appends the keys that the set reads. */
void feature_set_keys(const struct feature_set *set, struct texts *keys);

/* Whether all the keys that it needs are Darshan's. */
bool feature_set_is_of_io(const struct feature_set *set);

bool feature_set_applies(const struct feature_set *set, const struct facts *row);

/* A fraction or an amount in the key's unit, NaN if the row lacks it. See feature_is_absent for -0. */
double feature_value(const struct feature *feature, const struct facts *row);

/* Whether the value is 0 only because the job lacks `zero_without`, such as GPU use without a GPU. */
bool feature_is_absent(double value);

/* The value in the distance: a share as it is, an amount as log10(1 + x), to six decimals. */
double feature_coordinate(const struct feature *feature, double value);

/* "87%", "2 h 5 min", "180 GB/s". */
struct phrase feature_phrase(const struct feature *feature, double value);
struct phrase feature_share_phrase(double share);

#endif

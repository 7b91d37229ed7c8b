/* One row of totals: a sum of the ledger's entries over any jobs, and the time that it should cover. */
#ifndef EARVIZ_TOTAL_H
#define EARVIZ_TOTAL_H

#include "replay/analysis/ledger/energy.h"
#include "replay/analysis/ledger/power_series.h"
#include "replay/base/hash_table.h"

struct total_time {
    int64_t from_ms, to_ms;
};

/* All zero bytes are an empty one. */
struct total {
    char *label;
    struct energy energy;
    struct energy_extent extent; /* its duration_s is not kept: `times` gives that */
    struct power_series series;
    double highest_entry_w;         /* the series does not see what lasts under a second */
    ARRAY(struct total_time) times; /* in which any of it ran; they may overlap */
    size_t joined_times;            /* their number when they were last joined */
    size_t jobs, partial_jobs, undated_jobs, unfinished_jobs;
    uint64_t job_id, array_job; /* of its first job */
    bool in_array;
    ARRAY(uint64_t) app_ids; /* kept only while it has one job */
};

void total_add_time(struct total *total, int64_t from_ms, int64_t to_ms);

/* Adds another's energy and power, and nothing else. */
void total_add_energy(struct total *total, struct total *other);

/* Adds all of a total of other jobs. */
void total_merge(struct total *total, struct total *other);

/* Adds the keys of count, time, energy and power. */
void total_add_facts(struct total *total, struct facts *facts);

/* Leaves it empty. */
void total_destroy(struct total *total);

/* Totals by their labels. All zero bytes are none. */
struct total_list {
    ARRAY(struct total *) totals;
    struct hash_table by_label;
};

/* The total with this label, which is made if it is new. */
NEVER_NULL struct total *total_list_get(struct total_list *list, const char *label);

/* Leaves it empty. */
void total_list_destroy(struct total_list *list);

#endif

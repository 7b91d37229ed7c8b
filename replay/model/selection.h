/* Which jobs, steps, nodes and times the user asked for. All zero bytes select everything. */
#ifndef EARVIZ_SELECTION_H
#define EARVIZ_SELECTION_H

#include "replay/base/moment.h"
#include "replay/base/quantity.h"
#include "replay/base/text.h"
#include "replay/model/job_spec.h"

struct selection {
    ARRAY(struct job_spec) jobs; /* none: all */
    struct texts nodes;          /* sorted; none: all */
    struct moment from, to;
    uint64_t app;
    uint32_t step; /* for jobs that name none of their own */
    bool has_app, has_step;
    bool window_is_period;       /* `from` and `to` came from --start-time and --end-time */
    unsigned shard, shard_count; /* shard is below shard_count; a count of 0 takes all */
};

void selection_destroy(struct selection *selection);

/* Each of these adds what one option's text says. */
MUST_CHECK bool selection_add_jobs(struct selection *selection, const char *list, struct error *error);
MUST_CHECK bool selection_add_nodes(struct selection *selection, const char *hostlist, struct error *error);
MUST_CHECK bool selection_set_shard(struct selection *selection, const char *text, struct error *error);

void selection_add_node_names(struct selection *selection, const char *const *names, size_t count);

/* Whether records of the job are worth loading. Any job could turn out to be a selected array task. */
bool selection_may_want_job(const struct selection *selection, uint64_t job);

bool selection_has_window(const struct selection *selection);

/* What it takes of a job: "step 0, nodes cn[01-04], from 5 min to 20 min", or "" for all. For free(). */
NEVER_NULL char *selection_describe(const struct selection *selection);

/* The job at `index`, with the selection's step if it names none of its own. */
struct job_spec selection_job(const struct selection *selection, size_t index);

/* A domain is ignored on either side, because EAR leaves it out. */
bool selection_wants_node(const struct selection *selection, const char *node);

#endif

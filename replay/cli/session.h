/* What every command works with: the options, the configuration, the staged files and the loaded data. */
#ifndef EARVIZ_SESSION_H
#define EARVIZ_SESSION_H

#include "replay/analysis/summary/summary.h"
#include "replay/base/os/staging.h"
#include "replay/cli/config_metrics.h"
#include "replay/cli/options.h"
#include "replay/source/load.h"

struct session {
    const struct options *options;
    struct config config;
    struct reporter *reporter;
    struct staging *staging; /* main commits it when the command has succeeded */
    struct thresholds thresholds;
    struct site_factors factors; /* the options', else the configuration's */
    struct source_request sources;
    ARRAY(struct load *) loads;
    struct selection *compared; /* one for each --compare; they borrow from the options */
};

/* Close the session whether or not this succeeds. */
MUST_CHECK bool session_open(struct session *session, const struct options *options,
                             struct reporter *reporter, struct error *error);
void session_close(struct session *session);

/* Loads a selection from the sources, and says which served. The view lasts until session_unload. */
MUST_CHECK const struct view *session_load(struct session *session, const struct selection *selection,
                                           struct error *error);

/* Loads the options' selection, which must come to one job. */
MUST_CHECK const struct job *session_load_job(struct session *session, struct error *error);

/* Loads the run of one --compare, with the options' nodes and times. The runs divide the nodes they shared.
 */
MUST_CHECK const struct job *session_load_compared(struct session *session, size_t index,
                                                   struct error *error);

/*
 * A loaded job's regions: those of --marks, or else those that the markers recorded; maybe none. Only --marks
 * can make it fail. Destroy the regions in any case.
 */
MUST_CHECK bool session_load_regions(struct regions *regions, const struct session *session,
                                     const struct job *job, struct error *error);

/* For a whole summary, with the configuration's thresholds. */
struct summary_settings session_summary_settings(const struct session *session);

/* Summarises a job with the configuration's thresholds. */
void session_summarise(const struct session *session, const struct job *job, struct summary *summary);

/* Ends all views and warns of the damaged blocks that they met. Call it before closing. */
void session_unload(struct session *session);

#endif

/* What a summary takes from outside the job's records: Darshan logs, the topology, the file system and the
 * database. */
#ifndef EARVIZ_JOB_CONTEXT_H
#define EARVIZ_JOB_CONTEXT_H

#include "replay/cli/session.h"
#include "replay/source/database/system_load.h"
#include "replay/source/joined_log.h"
#include "replay/source/system/recorded_system.h"

struct job_context {
    struct session *session;
    ARRAY(struct joined_log) logs;
    struct selection selection; /* of the logs' jobs, where the options name none */
    struct topology *topology;
    struct file_system file_system;
    struct system_reader system;
    struct recorded_system recorded; /* opened where there turns out to be no database */
};

/* Reads the files that the options name. Close it whether or not this succeeds. */
MUST_CHECK bool job_context_open(struct job_context *job_context, struct session *session,
                                 struct error *error);
void job_context_close(struct job_context *job_context);

/* Loads the jobs and gives each log to a step. The view is empty where the logs stand alone. */
MUST_CHECK const struct view *job_context_load(struct job_context *job_context, struct error *error);

/* Gives each step its logs, the topology, the file system, the cross-check of energies and, if
 * `with_system`, the system. */
void job_context_add(struct job_context *job_context, struct summary *summary, bool with_system);

/* The row of a log without records. */
void job_context_add_log_facts(struct job_context *job_context, const struct darshan *log,
                               struct facts *facts);

/* The row of --start-time and --end-time. */
MUST_CHECK bool job_context_add_window_facts(struct job_context *job_context, struct facts *facts,
                                             struct error *error);

/* Loads and summarises each run of --compare, and divides the logs among all. Destroy the summaries if
 * this succeeds. */
MUST_CHECK bool job_context_load_compared(struct job_context *job_context, const struct job *first,
                                          struct summary *others, struct error *error);

#endif

/* What a summary takes from outside the job's records: Darshan logs, the topology, and the database. */
#ifndef EARVIZ_SURROUNDINGS_H
#define EARVIZ_SURROUNDINGS_H

#include "replay/session.h"
#include "replay/source/darshan.h"

struct joined_log {
    struct darshan log;
    const struct step *step; /* NULL if no records go with it */
};

struct surroundings {
    struct session *session;
    ARRAY(struct joined_log) logs;
    struct selection selection; /* of the logs' jobs, where the options name none */
    struct topology *topology;
    struct database *database;
    bool database_tried;
};

/* Reads the files that the options name. Close it whether or not this succeeds. */
MUST_CHECK bool surroundings_open(struct surroundings *around, struct session *session, struct error *error);
void surroundings_close(struct surroundings *around);

/* Loads the jobs and gives each log to a step. The view is empty where the logs stand alone. */
MUST_CHECK const struct view *surroundings_load(struct surroundings *around, struct error *error);

/* Gives each step its logs, the topology, the cross-check of energies and, if `with_system`, the system. */
void surroundings_add(struct surroundings *around, struct summary *summary, bool with_system);

/* The row of a log without records. */
void surroundings_state_log(struct surroundings *around, const struct darshan *log, struct facts *facts);

/* The row of --start-time and --end-time. */
MUST_CHECK bool surroundings_state_window(struct surroundings *around, struct facts *facts,
                                          struct error *error);

/* Loads and summarises the run of --compare, and divides the logs between the two. Destroy the summary if
 * this succeeds. */
MUST_CHECK bool surroundings_compared(struct surroundings *around, const struct job *first,
                                      struct summary *other, struct error *error);

#endif

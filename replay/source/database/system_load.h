/* The system around a job, from the node daemons' records. docs/database.md lists the keys. */
#ifndef EARVIZ_SYSTEM_LOAD_H
#define EARVIZ_SYSTEM_LOAD_H

#include "replay/source/database/database.h"
#include "replay/source/system_window.h"

/* Connects when it is first needed. Set the request and leave the rest zero. */
struct system_reader {
    const struct source_request *request;
    struct database *database;
    bool tried;
};

/*
 * Appends the system_* keys, and energy_periodic_j with energy_periodic_coverage (0 to 1) for a job. What the
 * database does not hold is left out. A database that fails costs one warning.
 */
void system_reader_add(struct system_reader *reader, const struct system_window *window, struct facts *facts);

/* The same where the window is all that was asked for, so that a failure is an error. */
MUST_CHECK bool system_reader_require(struct system_reader *reader, const struct system_window *window,
                                      struct facts *facts, struct error *error);
void system_reader_close(struct system_reader *reader);

#endif

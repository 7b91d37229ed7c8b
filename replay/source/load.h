/* A selection loaded from the sources, with the notes that tell the user what was found. */
#ifndef EARVIZ_LOAD_H
#define EARVIZ_LOAD_H

#include "replay/model/job/regions.h"
#include "replay/model/view.h"
#include "replay/source/source.h"

struct load {
    struct dataset *dataset;
    struct view view;
    struct regions regions; /* for whoever gives them to the view's job */
    bool is_unselected;     /* opening failed only because the selection takes none of the records */
    bool is_empty;          /* opening failed only because there is no record at all */
};

/* The selection must outlast the load. Close it whether or not this succeeds. */
MUST_CHECK bool load_open(struct load *load, const struct source_request *request,
                          const struct selection *selection, struct error *error);

/* Warns of the damaged blocks that were met. Does nothing to a load of zero bytes. */
void load_close(struct load *load);

/* The view's job. If it has several, NULL and a usage error that lists them. */
MUST_CHECK const struct job *load_single_job(const struct load *load, struct error *error);

#endif

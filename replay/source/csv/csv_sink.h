/* Gives rows to the dataset, and makes up from other rows for the columns that old releases lack. */
#ifndef EARVIZ_CSV_SINK_H
#define EARVIZ_CSV_SINK_H

#include "replay/source/csv/csv_means.h"
#include "replay/source/csv/csv_row.h"
#include "replay/source/csv/csv_summary.h"
#include "replay/source/inputs.h"

/* Set the fields of the first group, and leave the rest zero. */
struct csv_sink {
    struct dataset *dataset;
    enum origin origin;
    const struct input *file; /* that is being read, and must outlast the sink */
    /* If set, it is asked once, when the lanes grow many, whether all that are to come will fit. */
    bool (*will_fit)(void *context, struct error *error);
    void *context;
    struct hash_table *counted;   /* if set, the lanes that the dataset lacks are only listed here, by hash */
    const struct dataset *beside; /* if set, only the other jobs on that dataset's nodes are kept */

    bool passed_application; /* a row of that kind was skipped because its job is not wanted */
    struct lane_key refused; /* the last key that another origin had; no node if none */
    char refused_node[TEXT_MAX_BYTES + 1];
    const char *suspect;         /* the first file with a row that eacct's summary could have */
    struct hash_table old_lanes; /* those whose loops came without an APPID */
    ARRAY(struct undated) undated;
    struct csv_means means;
};

/* Whether a row of this kind and key is known to be of no use, so that its values need not be read. */
bool csv_sink_skips(struct csv_sink *sink, enum record_kind kind, const struct lane_key *key);

MUST_CHECK bool csv_sink_add(struct csv_sink *sink, struct csv_row *row, struct error *error);

void csv_sink_add_summary(struct csv_sink *sink, const struct csv_summary_row *row);

/* Ends the load, whether or not it succeeded. False if `complete` is, or the lanes do not fit. */
MUST_CHECK bool csv_sink_close(struct csv_sink *sink, bool complete, struct error *error);

#endif

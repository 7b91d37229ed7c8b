/* Gives rows to the dataset, and makes up from other rows for the columns that old releases lack. */
#ifndef EARVIZ_CSV_SINK_H
#define EARVIZ_CSV_SINK_H

#include "replay/model/dataset.h"
#include "replay/source/csv/csv_row.h"

/* Set `dataset` and `origin`, and leave the rest zero. */
struct csv_sink {
    struct dataset *dataset;
    enum origin origin;

    struct lane_key refused; /* the last key that another origin had; no node if none */
    char refused_node[TEXT_MAX_BYTES + 1];
    const char *path;            /* of the file being read, which must outlast the sink */
    const char *suspect;         /* the first file with a row that eacct's summary could have */
    struct hash_table old_lanes; /* those whose loops came without an APPID */
    ARRAY(struct undated) undated;
};

/* Whether a row with this key is known to be of no use, so that its values need not be read. */
bool csv_sink_skips(struct csv_sink *sink, const struct lane_key *key);

MUST_CHECK bool csv_sink_add(struct csv_sink *sink, struct csv_row *row, struct error *error);

/* Ends the load, whether or not it succeeded. */
void csv_sink_close(struct csv_sink *sink);

#endif

/* The source for EAR's CSV files of every release, and for those that --format csv writes. */
#ifndef EARVIZ_SOURCE_CSV_H
#define EARVIZ_SOURCE_CSV_H

#include "replay/model/dataset.h"
#include "replay/source/inputs.h"

/* Reads the files into the dataset. One that is not EAR's is an error if it was named, and passed over if
 * not. */
MUST_CHECK bool csv_load(struct dataset *dataset, const struct input *files, size_t count, enum origin origin,
                         struct error *error);

#endif

/*
 * The little of HDF5 that earviz reads. libhdf5 is loaded when first needed, so the build does not need it
 * and other runs do not pay for it. It may crash on a damaged file: open files in a child process only.
 */
#ifndef EARVIZ_HDF5_H
#define EARVIZ_HDF5_H

#include "common/error.h"
#include "replay/base/text.h"

/* A file or a dataset. A negative one is not there. */
typedef int64_t hdf5_id;

/* A dataset of one dimension has one column. */
struct hdf5_shape {
    uint64_t rows, columns;
};

/* Loads the library that EARVIZ_HDF5 names, or else the newest on the library path. Call it first. */
MUST_CHECK bool hdf5_load(struct error *error);

MUST_CHECK bool hdf5_open_file(const char *path, hdf5_id *file, struct error *error);
hdf5_id hdf5_open_dataset(hdf5_id file, const char *name);

/* Closes a file or a dataset, if it is there. */
void hdf5_close(hdf5_id object);

/* False unless the dataset has one or two dimensions. */
MUST_CHECK bool hdf5_shape_of(hdf5_id dataset, struct hdf5_shape *shape);

/* Reads the part of that size which starts at that row and column, row by row. */
MUST_CHECK bool hdf5_read(hdf5_id dataset, struct hdf5_shape start, struct hdf5_shape size, double *values,
                          struct error *error);

/* Appends the strings of an attribute. There are none if it is missing or of another type. */
void hdf5_read_texts(hdf5_id dataset, const char *attribute, struct texts *texts);

#endif

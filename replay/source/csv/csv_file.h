/* Reads one file after another: finds headers and separators, and fits each row to a layout. */
#ifndef EARVIZ_CSV_FILE_H
#define EARVIZ_CSV_FILE_H

#include "replay/source/csv/csv_sink.h"

enum csv_row_result {
    CSV_READ,
    CSV_EMPTY,
    CSV_FOREIGN,  /* nothing in it looks like EAR's */
    CSV_OTHER,    /* it is EAR's, but holds neither loops nor applications */
    CSV_UNUSABLE, /* it should be read but cannot be, and gave the sink nothing */
    CSV_FAILED,   /* the sink has a part of it, which may be wrong */
};

struct csv_reader;

struct csv_reader *csv_reader_create(struct csv_sink *sink, struct csv_damage *damage);
void csv_reader_destroy(struct csv_reader *reader);

/* From CSV_FOREIGN on, `error` names the file and the cause. */
enum csv_row_result csv_reader_read(struct csv_reader *reader, const char *path, struct error *error);

#endif

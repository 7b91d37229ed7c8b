/* The columns of EAR's CSV files and their order in each release: what reading and writing them share. */
#ifndef EARVIZ_EAR_COLUMNS_H
#define EARVIZ_EAR_COLUMNS_H

#include "common/extras.h"
#include "common/record.h"

/* A column is a slot, or one of these. */
enum {
    COLUMN_JOB = SLOT_COUNT,
    COLUMN_STEP,
    COLUMN_APP,
    COLUMN_NODE,
    COLUMN_TIME,    /* Unix seconds */
    COLUMN_TIME_MS, /* the same exactly; only exports have it */
    COLUMN_ELAPSED, /* seconds since EAR's plug-in started, and 0 from eacct */
    COLUMN_ITERATIONS,
    COLUMN_DATE,
    COLUMN_START_DATE,
    COLUMN_END_DATE,
    COLUMN_DCGM_COUNT,
    COLUMN_EVENT_NAME,
    COLUMN_SURPLUS_GPU, /* any column of a GPU or socket that has no slot; a header may have many */
    COLUMN_SURPLUS_SOCKET,
    COLUMN_UNUSED,
    COLUMN_END,
};

/* The releases whose columns differ. EAR 7 has those of EAR 6. */
enum ear_release { EAR_4_3, EAR_5_0, EAR_5_1, EAR_5_2, EAR_6, EAR_RELEASE_END };

/* How a file can differ from its release's usual one, as bits. */
enum {
    VARIANT_PRINTED = 1,       /* loops on eacct's standard output */
    VARIANT_DCGMI = 2,         /* written by dcgmi.so */
    VARIANT_NO_GPUS = 4,       /* EAR was built without them */
    VARIANT_REDUCED = 8,       /* applications from a database with DBReportSigDetail=0 */
    VARIANT_NO_WORKFLOWS = 16, /* EAR 5.2 was built without WF_SUPPORT */
};

struct ear_columns {
    size_t count;
    uint16_t items[COLUMN_END];
};

/* The columns of loops or applications in order. EAR has no CSV of events, so theirs are the export's. */
void ear_columns_list(struct ear_columns *columns, enum record_kind kind, enum ear_release release,
                      unsigned variant);

/* EAR 6's name for a column. `extras` is needed only for an extra slot. */
const char *ear_column_name(unsigned column, enum record_kind kind, const struct extras *extras,
                            char name[COLUMN_NAME_BYTES]);

/* The column of any release with this name, in any letter case, or -1. */
int ear_column_find(const char *name);

/* Whether `name` is `pattern` in any letter case, with the number *device in place of its `#`. */
bool ear_device_name_matches(const char *pattern, const char *name, unsigned *device);

/* The first slot of the GPU or socket metric that has this column, or -1. *device may be past its width. */
int ear_device_column_find(const char *name, unsigned *device);

/* What MEM_GBS times TIME_SEC should come to, by the columns TPI and INSTRUCTIONS. */
double ear_memory_traffic_gb(const struct record *application);

/* A spreadsheet runs text that starts with one of these, so exports put an apostrophe before it. */
#define CSV_FORMULA_STARTS "=+-@\t\r"

#endif

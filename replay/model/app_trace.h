/* A Paraver trace that another tool, such as Extrae, made of an application: all of it but its records. */
#ifndef EARVIZ_APP_TRACE_H
#define EARVIZ_APP_TRACE_H

#include "replay/base/hash_table.h"
#include "replay/base/text.h"

/* Event ids are tracked in blocks, up to the 31 bits that a .pcf file can label. */
enum { APP_TRACE_BLOCK_IDS = 10000000, APP_TRACE_BLOCKS = INT32_MAX / APP_TRACE_BLOCK_IDS };

/* Numbers count from 1, as in the trace. */
struct app_task {
    uint32_t application, number, thread_count;
};

/* One LEVEL of the .row file. */
struct app_rows {
    char *level;
    struct texts names;
};

/* Times are in the trace's own unit, its ticks. All zero bytes are an empty trace. */
struct app_trace {
    char *path;
    char *base; /* the path without .prv or .prv.gz */

    /* The first line, cut where further applications change it: HEAD, their count, APPLICATIONS, TAIL. */
    char *header_head, *header_applications, *header_tail;
    uint64_t end, ticks_per_ms;
    size_t node_count; /* 0 if it describes no hardware */
    size_t application_count, thread_count;
    ARRAY(struct app_task) tasks;

    ARRAY(struct app_rows) rows;
    struct buffer pcf;        /* that file's text; empty if there is none */
    struct hash_table labels; /* of its event types */
    bool block_used[APP_TRACE_BLOCKS];

    /* What its records tell of when it was made. */
    bool has_mpi, was_cut;
    uint64_t mpi_start, mpi_end; /* MPI_Init's first return, and the last call of MPI_Finalize, or 0 */
    uint64_t cut_offset;         /* how much Paraver's cutter took from its start */
    int64_t unix_start_ms;       /* its time 0, or 0 if it holds no time of day */
};

void app_trace_destroy(struct app_trace *trace);

/* The names of a level, such as "NODE". NULL if the .row file has none. */
const struct texts *app_trace_names(const struct app_trace *trace, const char *level);

bool app_trace_has_label(const struct app_trace *trace, const char *label);

static inline int64_t app_trace_ms(const struct app_trace *trace, uint64_t ticks)
{
    return (int64_t)(ticks / trace->ticks_per_ms);
}

/* The lines that follow the header, one at a time. */
struct app_records {
    bool (*next)(struct app_records *records); /* false when none is left */
    const char *text;                          /* without its line ending */
    size_t length;
    uint64_t time; /* 0 for a line that has none */
};

#endif

/* What a source that is asked for jobs by their ids offers. sources.c has the table of them. */
#ifndef EARVIZ_SOURCE_H
#define EARVIZ_SOURCE_H

#include "replay/model/dataset.h"

/* Where to look for records. */
struct source_request {
    const struct texts *paths; /* empty: the prefixes and the working directory. NULL: no files */
    const char *database;      /* --db, or NULL */
    bool keep_csv;             /* leave eacct's files in the working directory */
    struct interval_rule rule;
    struct reporter *reporter;
    const char *optional_path; /* a file to read besides, if it is there; or NULL */
};

enum source_status {
    SOURCE_READY,
    SOURCE_ABSENT, /* this site or user has none; the error says where it was looked for */
    SOURCE_FAILED, /* there is one, but it cannot be used */
    SOURCE_BROKE,  /* it failed while it was being read */
};

/* The jobs that no file has. Their ids fit in 32 bits. */
struct missing_jobs {
    const struct source_request *request;
    struct dataset *dataset;
    ARRAY(struct job_spec) specs;
    struct buffer *advice; /* a source that finds nothing appends the likely causes */
    const char *failure;   /* of an earlier source, or NULL. One that is present warns of it first */
};

struct source {
    const char *name;
    /* Finding nothing is no error. */
    enum source_status (*load)(const struct missing_jobs *missing, struct error *error);
    /* For --doctor: whether it can be used, with a description or the remedy in `text`. */
    bool (*check)(const struct source_request *request, struct buffer *text);
};

#endif

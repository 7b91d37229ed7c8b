/* What the command line asks for. */
#ifndef EARVIZ_OPTIONS_H
#define EARVIZ_OPTIONS_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/totals/carbon.h"
#include "replay/analysis/totals/grouping.h"
#include "replay/base/reporter.h"
#include "replay/model/selection.h"
#include "replay/source/system/file_system.h"

struct session;

/* A row of the table in main.c, which ends in one without a name. */
struct command {
    const char *name;
    bool (*run)(struct session *session, struct error *error);
    const char *help;    /* if --format NAME chooses it; NULL if --NAME does */
    const char *writes;  /* for messages; NULL if it writes no file */
    const char *endings; /* those that -o may have, each followed by a space */
    bool writes_several; /* files, always */
    bool shows_regions;  /* of its one job, in a picture, a page or a trace */
};

/* Strings point into argv, and are NULL where the option was not given. */
struct options {
    const char *program;
    bool as_incumbent;                        /* called as ear-job-visualizer or ear-job-analytics */
    const struct command *commands, *command; /* all, and the chosen one */

    struct texts paths; /* PATH, --loops-file and --apps-file */
    const char *loops_file, *apps_file;
    char *jobs_file; /* out_jobs.NAME beside --input-file, which need not exist; or NULL */
    struct selection selection;
    const char *database, *config_file, *output;
    bool keep_csv, strict, quiet;
    unsigned threads; /* at least 1 */

    struct texts metrics;
    const char *title;
    double width_in; /* of a picture; 0 where not given */
    enum aggregate aggregate;
    bool manual_range, prv_classic;
    int64_t every_ms; /* 0 where not given */
    const char *merge;
    struct moment trace_start; /* may be relative and negative */

    bool json;
    struct moment start_time, end_time; /* absolute, and both or neither set */
    const char *topology;
    struct texts darshan_files;
    struct file_system_inputs file_system;
    ARRAY(struct job_spec) compared; /* with --format compare they are in the selection too */
    double max_slowdown_pct;
    const struct grouping *by;
    const char *marks;
    struct site_factors factors; /* session.factors also has the configuration's */

    unsigned port; /* 0: any free one */
    const char *token_file;

    struct texts users, names;
    const char *features;
    unsigned min_nodes, max_nodes, min_samples, min_cluster_size; /* 0 where not given */
    bool anonymize;

    uint64_t given; /* a bit for each row of the option table */
};

#endif

/* The command line. */
#ifndef EARVIZ_OPTIONS_H
#define EARVIZ_OPTIONS_H

#include "replay/analysis/bins/grid.h"
#include "replay/base/reporter.h"
#include "replay/model/selection.h"

/* Strings point into argv, and are NULL where the option was not given. */
struct options {
    const char *program;
    bool as_incumbent;   /* called as ear-job-visualizer */
    const char *command; /* the name of a row in command/commands.c */

    struct texts paths; /* PATH, --loops-file and --apps-file */
    const char *loops_file, *apps_file;
    struct selection selection;
    const char *database, *config_file, *output;
    bool keep_csv, strict, quiet;
    unsigned threads; /* at least 1 */

    struct texts metrics;
    const char *title;
    enum aggregate aggregate;
    bool manual_range, prv_classic;

    bool json;
    struct moment start_time, end_time; /* absolute, and both or neither set */
    const char *topology;
    struct texts darshan_files;
    struct job_spec compare;
    bool has_compare;

    unsigned port; /* 0: any free one */

    struct texts users, names;
    const char *features;
    unsigned min_nodes, max_nodes, min_samples, min_cluster_size; /* 0 where not given */
    bool anonymize;

    uint64_t given; /* a bit for each row of the option table */
};

/* Destroy the options afterwards, whether or not this succeeds. */
MUST_CHECK bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_destroy(struct options *options);

/* Warns of each option that the command will ignore. */
void options_warn_unused(const struct options *options, struct reporter *reporter);

/* Appends the options' part of --help. */
void options_describe(struct buffer *text);

#endif

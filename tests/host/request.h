/* What the host was asked to do. main.c has the help text. */
#ifndef EARVIZ_REQUEST_H
#define EARVIZ_REQUEST_H

#include "tests/host/workload.h"

struct request {
    const char *plugin, *layout, *operand;
    struct workload workload;
    uint64_t job;
    uint32_t step;
    unsigned steps, nodes, first_node;
    const char *first_name; /* of node 1; its digits count up */
    int64_t start_s;        /* 0 if not given */
    double pace_s;
    const char *ending;
    const char *csv_directory, *sealed_prefix;
    bool slurm, one_app;
};

void job_run(const struct request *request);
void script_run(const struct request *request);
void capture_run(const struct request *request);
void stopwatch_run(const struct request *request);

#endif

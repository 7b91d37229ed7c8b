/* Measures what a plug-in's loop records cost the job. */
#include "tests/host/earl.h"
#include "tests/host/request.h"
#include "tests/host/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Made beforehand, and more than one block's worth, so that no block sees a value twice. */
enum { PREPARED = 600 };

static struct parcel parcels[PREPARED];
static size_t prepared;
static struct lane_key lane;

static void prepare(enum record_kind kind, const struct record *record)
{
    if (kind == RECORD_LOOP)
        earl_pack(&parcels[prepared++], STRUCT_LOOP, &lane, record, false);
}

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The pages that this process has written, which are those that cost a node memory. */
static long private_kib(void)
{
    long kib = 0;
    char line[128];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "Anonymous:", strlen("Anonymous:")) == 0)
            kib = strtol(line + strlen("Anonymous:"), NULL, 10);
    if (file)
        fclose(file);
    return kib;
}

void stopwatch_run(const struct request *request)
{
    static struct run run;
    layout_of_build(&earl.layout, ear_build_by_layout(request->layout));
    snprintf(pretend.host_name, sizeof pretend.host_name, "%s", request->first_name);
    lane = (struct lane_key){request->job, (uint64_t)getpid(), request->step, pretend.host_name};
    int64_t start_ms = system_real_ms() / 1000 * 1000;
    run_start(&run, &request->workload, 1, request->step, start_ms);
    for (unsigned i = 0; prepared < PREPARED; i++)
        run_advance(&run, i, run_due_ms(&run, i), prepare);

    long before_kib = private_kib();
    earl_load(request->plugin, request->layout);
    double loaded_us = cpu_us();
    earl_call(CALL_INIT, 0, NULL, 0);
    double started_us = cpu_us();
    size_t second_at = earl.layout.shapes[STRUCT_LOOP].roles[ROLE_SECOND].offset / sizeof(uint64_t);
    unsigned records = request->workload.records;
    for (unsigned i = 0; i < records; i++) {
        struct parcel *parcel = &parcels[i % PREPARED];
        int64_t time_ms = run_due_ms(&run, i);
        parcel->bytes[second_at] = (uint64_t)time_ms / 1000;
        system_set_clock(time_ms);
        earl_call(CALL_LOOPS, 0, parcel->bytes, 1);
    }
    earl_call(CALL_DISPOSE, 0, NULL, 0);
    double record_us = (cpu_us() - started_us) / MAX_OF(records, 1);
    printf("{\"records\": %u, \"cpu_us_per_record\": %.3f, \"init_cpu_us\": %.0f, \"private_kib\": %ld}\n",
           records, record_us, started_us - loaded_us, private_kib() - before_kib);
}

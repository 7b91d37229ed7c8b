/* Runs the synthetic job: one process for each node and step, as under EARL. */
#include "tests/host/earl.h"
#include "tests/host/files.h"
#include "tests/host/request.h"
#include "tests/host/system.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_START_S = 1767225600, FIRST_APP = 40000, STEP_PAUSE_S = 30 };

struct tally {
    uint64_t loops;
    double energy_j;
};

/* This process's part. EARL's last calls can come from a signal handler, which takes no arguments. */
static struct {
    const struct request *request;
    struct lane_key lane;
    struct run run;
    int64_t end_ms;
} part;

static void name_node(const struct request *request, unsigned node, char name[TEXT_MAX_BYTES + 1])
{
    const char *first = request->first_name;
    int stem = (int)strlen(first);
    while (stem > 0 && first[stem - 1] >= '0' && first[stem - 1] <= '9')
        stem--;
    if (node == request->first_node)
        snprintf(name, TEXT_MAX_BYTES + 1, "%s", first);
    else
        snprintf(name, TEXT_MAX_BYTES + 1, "%.*s%0*lu", stem, first, (int)strlen(first) - stem,
                 strtoul(first + stem, NULL, 10) + node - request->first_node);
}

static bool uses_plugin(const struct request *request)
{
    return !request->csv_directory && !request->sealed_prefix;
}

static void deliver(enum record_kind kind, const struct record *record)
{
    static const enum ear_struct structs[] = {[RECORD_LOOP] = STRUCT_LOOP,
                                              [RECORD_APPLICATION] = STRUCT_APPLICATION,
                                              [RECORD_EVENT] = STRUCT_EVENT};
    const struct request *request = part.request;
    if (request->csv_directory)
        csv_file_add(request->csv_directory, &part.lane, part.run.start_ms, kind, record);
    if (request->sealed_prefix)
        sealed_file_add(request->sealed_prefix, &part.lane, kind, record);
    if (uses_plugin(request))
        earl_report(structs[kind], &part.lane, record);
}

static void farewell(void)
{
    if (uses_plugin(part.request))
        earl_call(CALL_DISPOSE, 0, NULL, 0);
    run_finish(&part.run, part.end_ms, deliver);
}

static bool is_live(const struct request *request)
{
    return request->pace_s > 0 && request->start_s == 0;
}

static int64_t step_ms(const struct workload *workload)
{
    return (int64_t)(workload->records * workload->period_s + (workload->period_s < 3 ? 1 : 3)) * 1000;
}

static _Noreturn void run_node(const struct request *request, unsigned node, uint32_t step, int64_t start_ms,
                               struct tally *tally)
{
    part.request = request;
    name_node(request, node, pretend.host_name);
    part.lane = (struct lane_key){request->job, FIRST_APP + (request->one_app ? 0 : node - 1), step,
                                  pretend.host_name};
    run_start(&part.run, &request->workload, node, step, start_ms);
    if (uses_plugin(request))
        earl_call(CALL_INIT, 0, NULL, 0);
    bool alive = true;
    for (unsigned i = 0; alive && i < request->workload.records; i++) {
        if (request->pace_s > 0)
            system_sleep(request->pace_s);
        alive = run_advance(&part.run, i, is_live(request) ? system_real_ms() : run_due_ms(&part.run, i),
                            deliver);
    }
    *tally = (struct tally){part.run.loops, part.run.energy_j};
    part.end_ms = is_live(request) ? system_real_ms() : start_ms + step_ms(&request->workload);
    if (uses_plugin(request))
        earl_end(alive ? request->ending : "sigkill", farewell);
    if (alive)
        farewell();
    csv_file_close();
    sealed_file_close();
    _exit(0);
}

static void wait_for_node(void)
{
    int status;
    if (wait(&status) < 0)
        die("cannot wait for a node: %s", strerror(errno));
    bool as_asked = WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGABRT
                                        : WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == 11;
    if (!as_asked)
        die("a node ended with wait status %d", status);
}

static void run_step(const struct request *request, uint32_t step, int64_t start_ms, struct tally *tallies)
{
    unsigned at_once = request->pace_s > 0 ? request->nodes : 2;
    unsigned running = 0;
    for (unsigned i = 0; i < request->nodes; i++) {
        pid_t child = fork();
        if (child < 0)
            die("cannot fork: %s", strerror(errno));
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL); /* so that killing the host kills the job */
            run_node(request, request->first_node + i, step, start_ms, &tallies[i]);
        }
        for (running++; running >= at_once; running--)
            wait_for_node();
    }
    for (; running > 0; running--)
        wait_for_node();
}

static void print_truth(const struct request *request, struct tally total)
{
    printf("{\"job\": %" PRIu64 ", \"nodes\": %u, \"loops\": %" PRIu64
           ", \"loop_energy_j\": %.6f, \"faults\": {",
           request->job, request->nodes, total.loops, total.energy_j);
    const char *separator = "";
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        char name[TEXT_MAX_BYTES + 1];
        if (request->workload.faulty[fault] == 0)
            continue;
        name_node(request, request->workload.faulty[fault], name);
        printf("%s\"%s\": \"%s\"", separator, fault_names[fault], name);
        separator = ", ";
    }
    puts("}}");
}

void job_run(const struct request *request)
{
    if (uses_plugin(request))
        earl_load(request->plugin, request->layout);
    pretend.skip_sync = true;
    struct tally *tallies = mmap(NULL, request->nodes * sizeof *tallies, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (tallies == MAP_FAILED)
        die("cannot run %u nodes: %s", request->nodes, strerror(errno));
    int64_t start_ms = (request->start_s ? request->start_s : DEFAULT_START_S) * 1000;
    if (request->slurm && request->start_s == 0)
        start_ms = system_real_ms() / 1000 * 1000 - step_ms(&request->workload);
    struct tally total = {0};
    for (unsigned i = 0; i < request->steps; i++) {
        run_step(request, request->step + i, is_live(request) ? system_real_ms() : start_ms, tallies);
        start_ms += step_ms(&request->workload) + STEP_PAUSE_S * 1000;
        for (unsigned node = 0; node < request->nodes; node++) {
            total.loops += tallies[node].loops;
            total.energy_j += tallies[node].energy_j;
        }
    }
    print_truth(request, total);
}

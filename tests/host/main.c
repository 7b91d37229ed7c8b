/* earviz-host: calls a report plug-in as EARL does, for tests, the demo and benchmarks. */
#include "tests/host/earl.h"
#include "tests/host/request.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: earviz-host COMMAND [OPTION...]      The plug-in reads EARVIZ_PREFIX. All values are synthetic.\n"
    "  job             run a synthetic job, and print its totals and faults as JSON\n"
    "  time            time --records calls of report_loops, and print the cost as JSON\n"
    "  script          obey the lines of stdin: see tests/host/script.c\n"
    "  capture FILE    repeat recorded calls\n"
    "\n"
    "  --plugin FILE   another plug-in than this build's earviz.so\n"
    "  --layout NAME   the EAR build to pose as [v6-gpu; with --plain, v5.1-gpu]\n"
    "  --job N [1001]  --step N [0]  --steps N [1]  --name TEXT  --policy TEXT [monitoring]  --seed N [1]\n"
    "  --nodes N [4]   --first-node NAME [cn01]  --gpus N [0]  --records N [360]  --period SECONDS [10]\n"
    "  --start SECOND  Unix time of the start [2026-01-01]\n"
    "  --pace SECONDS  wait so long before each record; without --start, records bear the real time\n"
    "  --slurm         one node, with the job, step and name that Slurm's environment gives\n"
    "  --plant F[=N]   give node number N a fault: straggler, throttle, idle-gpu, gap or killed\n"
    "  --end HOW       return, sigterm, sigkill, abort, exit (as without MPI_Finalize), _exit or exec\n"
    "  --plain         only what EAR 5's CSV files hold: whole seconds, no events, no extension\n"
    "  --one-app       the same APPID on all nodes, as in an MPI job\n"
    "  --csv DIR       write EAR 5's CSV files in place of calling a plug-in\n"
    "  --sealed PREFIX write sealed timelines in place of calling a plug-in, which is faster\n";

static const struct option options[] = {
    {"plugin", 1, 0, 'P'}, {"layout", 1, 0, 'l'}, {"job", 1, 0, 'j'},        {"step", 1, 0, 's'},
    {"steps", 1, 0, 'S'},  {"name", 1, 0, 'N'},   {"policy", 1, 0, 'y'},     {"seed", 1, 0, 'd'},
    {"nodes", 1, 0, 'n'},  {"gpus", 1, 0, 'g'},   {"first-node", 1, 0, 'f'}, {"records", 1, 0, 'r'},
    {"period", 1, 0, 'p'}, {"start", 1, 0, 't'},  {"pace", 1, 0, 'w'},       {"slurm", 0, 0, 'u'},
    {"plant", 1, 0, 'F'},  {"end", 1, 0, 'e'},    {"plain", 0, 0, 'a'},      {"one-app", 0, 0, 'o'},
    {"csv", 1, 0, 'c'},    {"sealed", 1, 0, 'z'}, {"help", 0, 0, 'h'},       {0}};

static double number(const char *text, double least, double most)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= least && value <= most))
        die("'%s' is not a number from %g to %g", text, least, most);
    return value;
}

static void plant(struct workload *workload, const char *text)
{
    size_t length = strcspn(text, "=");
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
        if (strlen(fault_names[fault]) == length && strncmp(fault_names[fault], text, length) == 0) {
            workload->faulty[fault] = text[length] ? (unsigned)number(text + length + 1, 1, 1e6) : UINT_MAX;
            return;
        }
    }
    die("no fault is called %s", text);
}

static void take_option(struct request *request, int option, const char *text)
{
    struct workload *workload = &request->workload;
    /* clang-format off */
    switch (option) {
    case 'P': request->plugin = text; break;
    case 'l': request->layout = text; break;
    case 'j': request->job = (uint64_t)number(text, 0, 1e15); break;
    case 's': request->step = (uint32_t)number(text, 0, UINT32_MAX); break;
    case 'S': request->steps = (unsigned)number(text, 1, 1e6); break;
    case 'N': workload->name = text; break;
    case 'y': workload->policy = text; break;
    case 'd': workload->seed = (uint64_t)number(text, 0, 1e15); break;
    case 'n': request->nodes = (unsigned)number(text, 1, 1e6); break;
    case 'g': workload->gpus = (unsigned)number(text, 0, WIDTH_GPU); break;
    case 'f': request->first_name = text; break;
    case 'r': workload->records = (unsigned)number(text, 0, 1e9); break;
    case 'p': workload->period_s = number(text, 0.001, 1e6); break;
    case 't': request->start_s = (int64_t)number(text, 1, 1e11); break;
    case 'w': request->pace_s = number(text, 0, 1e6); break;
    case 'u': request->slurm = true; break;
    case 'F': plant(workload, text); break;
    case 'e': request->ending = text; break;
    case 'a': workload->plain = true; break;
    case 'o': request->one_app = true; break;
    case 'c': request->csv_directory = text; break;
    case 'z': request->sealed_prefix = text; break;
    default: fputs(help, option == 'h' ? stdout : stderr); exit(option == 'h' ? 0 : 2);
    }
    /* clang-format on */
}

static void follow_slurm(struct request *request)
{
    static char host_name[TEXT_MAX_BYTES + 1];
    const char *job = getenv("SLURM_JOB_ID");
    const char *step = getenv("SLURM_STEP_ID");
    const char *index = getenv("SLURM_NODEID");
    const char *node = getenv("SLURMD_NODENAME");
    if (!job || gethostname(host_name, TEXT_MAX_BYTES) != 0)
        die("--slurm needs SLURM_JOB_ID and a host name");
    host_name[strcspn(host_name, ".")] = '\0';
    request->job = (uint64_t)number(job, 0, 1e15);
    request->step = step ? (uint32_t)(int64_t)number(step, INT32_MIN, UINT32_MAX) : STEP_BATCH;
    request->first_node = 1 + (index ? (unsigned)number(index, 0, 1e6) : 0);
    request->first_name = node ? node : host_name;
    request->nodes = 1;
}

static void complete(struct request *request)
{
    struct workload *workload = &request->workload;
    if (request->slurm)
        follow_slurm(request);
    if (!request->layout)
        request->layout = workload->plain ? "v5.1-gpu" : "v6-gpu";
    if (!ear_build_by_layout(request->layout))
        die("no layout is called %s", request->layout);
    if (request->pace_s > 0 && request->start_s == 0)
        workload->period_s = request->pace_s;
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++)
        if (workload->faulty[fault] == UINT_MAX)
            workload->faulty[fault] = (unsigned)((workload->seed + fault) % request->nodes) + 1;
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(const struct request *);
    } commands[] = {
        {"job", job_run}, {"time", stopwatch_run}, {"script", script_run}, {"capture", capture_run}};
    struct request request = {.workload = {.name = "synthetic-solver",
                                           .policy = "monitoring",
                                           .seed = 1,
                                           .records = 360,
                                           .period_s = 10},
                              .job = 1001,
                              .steps = 1,
                              .nodes = 4,
                              .first_node = 1,
                              .first_name = "cn01",
                              .ending = "return"};
    for (int option; (option = getopt_long(count, words, "", options, NULL)) != -1;)
        take_option(&request, option, optarg);
    complete(&request);
    for (size_t i = 0; optind < count && i < COUNT_OF(commands); i++) {
        if (strcmp(words[optind], commands[i].name) == 0) {
            request.operand = words[optind + 1];
            commands[i].run(&request);
            return 0;
        }
    }
    fputs(help, stderr);
    return 2;
}

#include "replay/source/csv/csv_sums.h"

#include "replay/model/dataset.h"
#include "replay/model/ear_columns.h"

#include <math.h>

/* How far EARL's duration may be from the whole seconds of its start and end, and the least that tells. */
static const double DURATION_TOLERANCE_S = 2, DURATION_TOLERANCE_SHARE = 0.01, LEAST_TELLING_DURATION_S = 10;
/* By this share an estimate of the nodes may be off. */
static const double ESTIMATE_TOLERANCE = 0.1;
/* No node that runs a job draws less. */
static const double LEAST_NODE_W = 50;

static bool is_from_ear_6(const struct record *application)
{
    return record_has(application, SLOT_STALLS_MEMORY);
}

/* Rows from the database have the daemon's power, and never a temperature. */
bool csv_sums_may_be(const struct record *application)
{
    return record_number(application, SLOT_DAEMON_DC_POWER) > 0 &&
           !(record_number(application, SLOT_TEMPERATURE) > 0);
}

static double earl_span_s(const struct record *application)
{
    double start_s = record_number(application, SLOT_EARL_START);
    return start_s > 0 ? record_number(application, SLOT_EARL_END) - start_s : NAN;
}

static bool fits_span(double time_s, double span_s)
{
    return fabs(time_s - span_s) <= fmax(DURATION_TOLERANCE_S, span_s * DURATION_TOLERANCE_SHARE);
}

/* eacct 5.2 divides the first node's TIME_SEC by the number of nodes, but no other duration. */
unsigned csv_sums_count_nodes(const struct record *application)
{
    double span_s = earl_span_s(application);
    double time_s = record_number(application, SLOT_ITERATION_TIME);
    double nodes = round(span_s / time_s);
    bool divided = span_s >= LEAST_TELLING_DURATION_S && nodes >= 2 && fits_span(nodes * time_s, span_s);
    /* The start and end are whole seconds, which leaves the number in doubt if TIME_SEC is only a few. */
    bool sure = time_s > DURATION_TOLERANCE_S && nodes <= DATASET_MAX_LANES;
    /* A node that really measured for so short a time has the memory traffic of that time. */
    double traffic_s = ear_memory_traffic_gb(application) / record_number(application, SLOT_GBS);
    bool one_node = traffic_s > 0 && traffic_s < sqrt(time_s * span_s);
    return divided && sure && !one_node && !is_from_ear_6(application) ? (unsigned)nodes : 1;
}

/* Nodes mostly have equal numbers of ranks. */
static unsigned round_to_divisor(double nodes, double ranks)
{
    double best = round(nodes);
    double best_error = ESTIMATE_TOLERANCE * nodes;
    for (unsigned count = (unsigned)ceil(nodes - best_error); count <= nodes + best_error; count++) {
        if (fmod(ranks, count) == 0) {
            best = count;
            best_error = fabs(count - nodes);
        }
    }
    return (unsigned)best;
}

/* eacct 6 adds up the cycles of all nodes, but gives the first one's CPU utilization. */
unsigned csv_sums_estimate_nodes(const struct record *application)
{
    double ranks = record_number(application, SLOT_PROCESSES);
    double first_cpus = record_number(application, SLOT_CPU_UTIL) / 100;
    double all_cpus = record_number(application, SLOT_CYCLES) /
                      record_number(application, SLOT_ITERATION_TIME) /
                      (1000 * record_number(application, SLOT_AVG_CPUFREQ));
    double nodes = all_cpus / first_cpus;
    /* EAR 7.0 to 7.3 cap a process at one CPU, so there the threads of one node would pass for nodes. */
    bool has_all_ranks = fabs(first_cpus / ranks - 1) <= ESTIMATE_TOLERANCE;
    bool several = round(nodes) >= 2 && round(nodes) <= ranks && ranks <= INT32_MAX &&
                   nodes <= DATASET_MAX_LANES &&
                   record_number(application, SLOT_DAEMON_DC_POWER) >= LEAST_NODE_W * nodes;
    return is_from_ear_6(application) && several && !has_all_ranks ? round_to_divisor(nodes, ranks) : 1;
}

void csv_sums_divide(struct record *application, double nodes)
{
    SLOTSET_EACH (slot, &application->present) {
        enum nature nature = catalogue_at(slot)->nature;
        if (nature == NATURE_RATE || nature == NATURE_COUNT || slot == SLOT_DAEMON_MAX_DC_POWER ||
            slot == SLOT_DAEMON_MIN_DC_POWER)
            record_set_number(application, slot, record_number(application, slot) / nodes);
    }
    double span_s = earl_span_s(application);
    double time_s = record_number(application, SLOT_ITERATION_TIME) * nodes;
    if (!is_from_ear_6(application) && span_s > 0)
        record_set_number(application, SLOT_ITERATION_TIME, fits_span(time_s, span_s) ? time_s : span_s);
    /* It is the first node's, which tells nothing of the others. */
    slotset_remove(&application->present, SLOT_PERC_MPI);
}

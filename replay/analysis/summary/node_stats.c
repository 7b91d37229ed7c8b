#include "replay/analysis/summary/node_stats.h"

#include "replay/model/event_cursor.h"

/* A GPU under less load may lower its clock by choice. */
static const double LOADED_GPU_UTIL = 50;
/* From this percentage of time in MPI on, spinning is MPI's waiting. */
static const double MOSTLY_MPI = 50;
/* Sensors lag each other, so DC power is suspect only well below the sum of the parts. */
static const double UNDERPOWERED_SHARE = 0.7;

struct stats_builder {
    struct node_stats *stats;
    const struct binning *binning;
    const struct thresholds *limits;
    const struct span_block *spans;
    size_t row; /* the current span */
    size_t bin;
    int64_t bin_end_ms, last_ms, longest_ms;
    float latest[TREND_COUNT]; /* a value that is missing now and then is held */
};

void interval_sum_add(struct interval_sum *sum, int64_t from_ms, int64_t to_ms, double seconds,
                      double power_w, double evidence)
{
    sum->from_ms = sum->seconds > 0 ? sum->from_ms : from_ms;
    sum->to_ms = to_ms;
    sum->seconds += seconds;
    sum->energy_j += power_w * seconds;
    sum->evidence += evidence * seconds;
}

static void extend(struct interval_sum *sum, const struct span *span, double power_w, double evidence)
{
    interval_sum_add(sum, span->begin_ms, span->end_ms, span->seconds, power_w, evidence);
}

static struct slotset wanted_slots(bool complete)
{
    static const uint16_t for_findings[] = {
        SLOT_AVG_CPUFREQ, SLOT_DEF_FREQ,        SLOT_CPI,         SLOT_GBS,         SLOT_IO_MBS,
        SLOT_PERC_MPI,    SLOT_CYCLES,          SLOT_CPU_UTIL,    SLOT_TEMPERATURE, SLOT_GPU_UTIL,
        SLOT_GPU_FREQ,    SLOT_GPU_TEMPERATURE, SLOT_AVG_IMCFREQ, SLOT_TPI,         SLOT_SOCKET_POWER,
        SLOT_DC_POWER,    SLOT_PCK_POWER,       SLOT_DRAM_POWER,  SLOT_GPU_POWER,   SLOT_GFLOPS,
        SLOT_GPU_GFLOPS};
    struct slotset slots = {{0}};
    for (size_t i = 0; i < COUNT_OF(for_findings); i++)
        slotset_add_metric(&slots, catalogue_at(for_findings[i]));
    for (size_t i = 0; complete && i < catalogue_count; i++)
        if (metric_is_measured(&catalogue[i]))
            slotset_add_metric(&slots, &catalogue[i]);
    return slots;
}

#define VALUE(slot) builder->spans->values[slot][builder->row]

static void add_to_gpu(const struct stats_builder *builder, const struct span *span, unsigned number,
                       double all_util)
{
    struct gpu_stats *gpu = &builder->stats->gpu[number];
    double util = VALUE(SLOT_GPU_UTIL + number);
    double power_w = known(VALUE(SLOT_GPU_POWER + number));
    double khz = VALUE(SLOT_GPU_FREQ + number);
    if (isnan(util) || (power_w == 0 && util == 0 && !(khz > 0) && span->basis != BASIS_APPLICATIONS))
        return;
    extend(&gpu->all, span, power_w, util);
    if (util <= builder->limits->idle_util) {
        extend(&gpu->idle, span, power_w, all_util >= LOADED_GPU_UTIL);
        if (gpu->idle.seconds > gpu->longest_idle.seconds)
            gpu->longest_idle = gpu->idle;
    } else if (gpu->idle.seconds > 0) {
        gpu->idle = (struct interval_sum){0};
    }
    if (util < LOADED_GPU_UTIL || !(khz > 0))
        return;
    gpu->best_khz = MAX_OF(gpu->best_khz, khz);
    if (khz < (1 - builder->limits->throttle_drop) * gpu->best_khz &&
        VALUE(SLOT_GPU_TEMPERATURE + number) >= builder->limits->hot_gpu_celsius)
        extend(&gpu->throttled, span, power_w * (1 - khz / gpu->best_khz), khz / gpu->best_khz);
}

/* 0 where unknown. Cycles are the better count where EAR 7.0 to 7.3 cap a process's utilization at 100%. */
static double busy_cpus(const struct stats_builder *builder, const struct span *span)
{
    double by_cycles =
        VALUE(SLOT_CYCLES) * span->count_share / (span->seconds * 1000 * VALUE(SLOT_AVG_CPUFREQ));
    return MAX_OF(known(VALUE(SLOT_CPU_UTIL)) / 100, isfinite(by_cycles) ? by_cycles : 0);
}

static void add_to_node(const struct stats_builder *builder, const struct span *span, double power_w,
                        double gpu_w, double gpu_util)
{
    const struct thresholds *limits = builder->limits;
    struct node_stats *stats = builder->stats;
    double cpi = VALUE(SLOT_CPI);
    double gbs = VALUE(SLOT_GBS);
    double mpi = known(VALUE(SLOT_PERC_MPI));
    double package_w = known(VALUE(SLOT_PCK_POWER));
    double cpus = busy_cpus(builder, span);
    double work = work_of(VALUE(SLOT_GFLOPS), gpu_util);
    bool in_io = VALUE(SLOT_IO_MBS) >= limits->io_mbs;
    extend(&stats->all, span, power_w, known(gbs));
    extend(&stats->mpi, span, power_w * mpi / 100, mpi);
    extend(in_io ? &stats->io : &stats->not_io, span, power_w, work);
    stats->cpu_s += cpus * span->seconds;
    stats->io_cpu_s += in_io ? cpus * span->seconds : 0;
    stats->computing_s += work >= limits->computing_gflops ? span->seconds : 0;
    /* The bandwidth is the whole node's, so it counts only if the job's CPUs could have drawn it. */
    if (cpi > limits->memory_cpi && gbs > limits->memory_gbs && !in_io &&
        (cpus == 0 || gbs <= limits->cpu_gbs * cpus))
        extend(&stats->memory_bound, span, package_w > 0 ? package_w : power_w, gbs);
    if (cpi > 0 && cpi < limits->spin_cpi && gbs < limits->spin_gbs &&
        VALUE(SLOT_GFLOPS) < limits->spin_gflops && !(VALUE(SLOT_IO_MBS) >= limits->spin_mbs) &&
        !(gpu_util > limits->idle_util) && mpi < MOSTLY_MPI && (cpus == 0 || cpus >= limits->spin_cpus))
        extend(&stats->spinning, span, power_w, cpi);
    if (!slotset_has(&builder->spans->nonzero, SLOT_DC_POWER))
        return;
    double parts_w = package_w + gpu_w;
    if (VALUE(SLOT_DC_POWER) == 0)
        extend(&stats->unpowered, span, 0, 0);
    else if (!span->divided && VALUE(SLOT_DC_POWER) < UNDERPOWERED_SHARE * parts_w)
        extend(&stats->underpowered, span, power_w, parts_w);
}

/* How much the processors ran, in a unit that is the same on like nodes. */
static double activity(const struct stats_builder *builder, const struct span *span)
{
    double cycles = VALUE(SLOT_CYCLES) * span->count_share;
    if (VALUE(SLOT_CPU_UTIL) > 0)
        return VALUE(SLOT_CPU_UTIL);
    if (cycles > 0 && VALUE(SLOT_AVG_CPUFREQ) > 0)
        return cycles / span->seconds / VALUE(SLOT_AVG_CPUFREQ);
    return VALUE(SLOT_GFLOPS);
}

static void add_to_bins(struct stats_builder *builder, const struct span *span, double power_w,
                        double gpu_util)
{
    double hottest = 0;
    for (unsigned socket = 0; socket < WIDTH_SOCKET; socket++)
        hottest = MAX_OF(hottest, known(VALUE(SLOT_TEMPERATURE + socket)));
    const double now[TREND_COUNT] = {
        [TREND_POWER] = power_w > 0 ? power_w : NAN,
        [TREND_FREQUENCY] = VALUE(SLOT_AVG_CPUFREQ) > 0 ? VALUE(SLOT_AVG_CPUFREQ) : NAN,
        [TREND_GFLOPS] = VALUE(SLOT_GFLOPS),
        [TREND_GBS] = VALUE(SLOT_GBS),
        [TREND_MPI] = VALUE(SLOT_PERC_MPI),
        [TREND_IO] = VALUE(SLOT_IO_MBS),
        [TREND_GPU_UTIL] = gpu_util,
        [TREND_SET_FREQUENCY] = VALUE(SLOT_DEF_FREQ) > 0 ? VALUE(SLOT_DEF_FREQ) : NAN,
        [TREND_TEMPERATURE] = hottest > 0 ? hottest : NAN,
        [TREND_ACTIVITY] = activity(builder, span)};
    for (unsigned trend = 0; trend < TREND_COUNT; trend++)
        builder->latest[trend] = fabs(now[trend]) < 1e30 ? (float)now[trend] : builder->latest[trend];
    for (int64_t at_ms = span->begin_ms; at_ms < span->end_ms;) {
        while (at_ms >= builder->bin_end_ms)
            builder->bin_end_ms = ++builder->bin + 1 < builder->binning->count
                                      ? binning_edge_ms(builder->binning, builder->bin + 1)
                                      : INT64_MAX;
        int64_t end_ms = MIN_OF(span->end_ms, builder->bin_end_ms);
        struct bin *bin = &builder->stats->bins[builder->bin];
        float seconds = (float)(end_ms - at_ms) / 1000;
        bin->seconds += seconds;
        for (unsigned trend = 0; trend < TREND_COUNT; trend++)
            bin->means[trend] += builder->latest[trend] * seconds;
        at_ms = end_ms;
    }
}

static void add_silence(struct node_stats *stats, int64_t from_ms, int64_t to_ms)
{
    *ARRAY_PUSH(&stats->silences) =
        (struct interval_sum){from_ms, to_ms, (double)(to_ms - from_ms) / 1000, 0, 0};
}

static void add_span(struct stats_builder *builder, double power_w, double gpu_w, double all_util,
                     bool has_util)
{
    struct node_stats *stats = builder->stats;
    const struct span *span = &builder->spans->items[builder->row];
    stats->gap_s += (double)span->gap_ms / 1000;
    stats->bridged_s += power_w > 0 ? span->bridged_s : 0;
    if (span->seconds == 0)
        return;
    unsigned gpus = 0;
    for (unsigned rest = stats->gpus; rest; rest &= rest - 1, gpus++)
        add_to_gpu(builder, span, (unsigned)__builtin_ctz(rest), all_util);
    add_to_node(builder, span, power_w, gpu_w, all_util);
    add_to_bins(builder, span, power_w, has_util ? all_util / gpus : NAN);
    if (span->gap_ms > 0)
        add_silence(stats, span->begin_ms - span->gap_ms, span->begin_ms);
    stats->bases |= span->basis;
    builder->last_ms = span->end_ms;
    builder->longest_ms = MAX_OF(builder->longest_ms, span->end_ms - span->begin_ms);
}

static void add_spans(struct stats_builder *builder)
{
    const struct span_block *spans = builder->spans;
    bool has_util = spans->gpus && slotset_has_metric(&spans->present, catalogue_at(SLOT_GPU_UTIL));
    bool has_meter = slotset_has(&spans->nonzero, SLOT_DC_POWER);
    double gpu_w[SAMPLE_BLOCK_ROWS];
    double gpu_util[SAMPLE_BLOCK_ROWS];
    span_block_sum_gpus(spans, SLOT_GPU_POWER, gpu_w);
    span_block_sum_gpus(spans, SLOT_GPU_UTIL, gpu_util);
    for (size_t row = 0; row < spans->rows; row++) {
        builder->row = row;
        double parts_w = known(VALUE(SLOT_PCK_POWER)) + known(VALUE(SLOT_DRAM_POWER)) + gpu_w[row];
        add_span(builder, has_meter ? known(VALUE(SLOT_DC_POWER)) : parts_w, gpu_w[row], gpu_util[row],
                 has_util);
    }
}

/* A frequency that EAR announced as an event counts as set, whatever the loops say. */
static void apply_frequency_events(const struct stats_builder *builder, const struct lane *lane)
{
    struct event_cursor cursor;
    float khz = NAN;
    event_cursor_open(&cursor, lane, lane->start_ms, lane->to_ms);
    const struct event *event = event_cursor_next(&cursor);
    for (size_t bin = 0; bin < builder->binning->count; bin++) {
        float *set_khz = &builder->stats->bins[bin].means[TREND_SET_FREQUENCY];
        *set_khz = fminf(*set_khz, khz);
        for (; event && event->at_ms < binning_edge_ms(builder->binning, bin + 1);
             event = event_cursor_next(&cursor))
            if (event->type == EVENT_NEW_FREQUENCY && event->value > 0)
                *set_khz = fminf(*set_khz, khz = (float)event->value);
    }
    event_cursor_close(&cursor);
}

static void finish(const struct stats_builder *builder)
{
    struct node_stats *stats = builder->stats;
    for (struct bin *bin = stats->bins; bin < stats->bins + builder->binning->count; bin++)
        for (unsigned trend = 0; trend < TREND_COUNT; trend++)
            bin->means[trend] = bin->seconds > 0 ? bin->means[trend] / bin->seconds : NAN;
    int64_t end_ms = 0;
    for (size_t i = 0; i < stats->lane_count; i++) {
        end_ms = MAX_OF(end_ms, stats->lanes[i]->to_ms);
        if (stats->lanes[i]->events.count > 0)
            apply_frequency_events(builder, stats->lanes[i]);
    }
    const struct interval_rule *rule = stats->lanes[0]->rule;
    const struct lane *first = stats->lanes[0];
    /* A window may lie wholly within a gap. */
    bool has_loops =
        stats->bases ? stats->bases & BASIS_LOOPS : first->loops.count > 0 && !lane_is_whole_node(first);
    int64_t last_ms = MAX_OF(builder->last_ms, first->from_ms);
    int64_t quiet_ms = end_ms - last_ms;
    if (has_loops && quiet_ms > rule->least_ms &&
        (double)quiet_ms > rule->usual_distances * (double)builder->longest_ms)
        add_silence(stats, last_ms, end_ms);
}

void node_stats_compute(struct node_stats *stats, const struct binning *binning, const struct lane_feed *feed,
                        bool complete)
{
    struct slotset slots = wanted_slots(complete);
    struct node_cursor *node_cursor = node_cursor_open(feed, stats->lanes, stats->lane_count, &slots);
    struct stats_builder builder = {.stats = stats,
                                    .binning = binning,
                                    .limits = feed->thresholds,
                                    .spans = node_cursor_spans(node_cursor)};
    builder.bin_end_ms = binning->count > 1 ? binning_edge_ms(binning, 1) : INT64_MAX;
    for (unsigned trend = 0; trend < TREND_COUNT; trend++)
        builder.latest[trend] = NAN;
    stats->gpus = builder.spans->gpus;
    stats->present = builder.spans->present;
    stats->nonzero = builder.spans->nonzero;
    stats->bins = memory_zeroed(binning->count, sizeof *stats->bins);
    struct statistics_builder *statistics = complete ? statistics_builder_open(builder.spans) : NULL;
    while (node_cursor_next(node_cursor)) {
        add_spans(&builder);
        if (statistics)
            statistics_builder_add(statistics);
    }
    if (statistics)
        stats->statistics = statistics_builder_close(statistics);
    stats->implausible = node_cursor_close(node_cursor);
    finish(&builder);
}

void node_stats_destroy(struct node_stats *stats)
{
    free(stats->statistics.items);
    free(stats->bins);
    free(stats->silences.items);
}

#include "replay/analysis/summary/node_stats.h"

#include "replay/analysis/pass/span_rows.h"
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
    struct bin_filler bins;
    int64_t last_ms, longest_ms;
};

/* What the rules need of each span of a block, beside its values. */
struct derived {
    double power_w[SAMPLE_BLOCK_ROWS];
    double gpus_w[SAMPLE_BLOCK_ROWS], gpu_util[SAMPLE_BLOCK_ROWS]; /* sums over the GPUs */
    double cpus[SAMPLE_BLOCK_ROWS];                                /* busy ones; 0 where unknown */
    double gbs[SAMPLE_BLOCK_ROWS], mpi[SAMPLE_BLOCK_ROWS], mpi_w[SAMPLE_BLOCK_ROWS];
    double work[SAMPLE_BLOCK_ROWS];
    double processors_w[SAMPLE_BLOCK_ROWS]; /* of the packages, or else the node */
    double parts_w[SAMPLE_BLOCK_ROWS];      /* of the packages and GPUs */
    double excess_gbs[SAMPLE_BLOCK_ROWS];   /* beyond what the busy CPUs can draw */
    double dc_margin_w[SAMPLE_BLOCK_ROWS];  /* by which DC power is above what its parts make suspect */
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

/* Adds some timed rows. */
VECTORISED static void extend(struct interval_sum *sum, const struct span_block *spans, uint64_t rows,
                              const double *power_w, const double *evidence)
{
    if (rows == 0)
        return;
    vector_real seconds = {0};
    vector_real energy_j = {0};
    vector_real shown = {0};
    if (rows == UINT64_MAX) {
#pragma GCC unroll 4
        for (size_t row = 0; row < SAMPLE_BLOCK_ROWS; row += VECTOR_WIDTH) {
            vector_real length_s = vector_load(spans->seconds + row);
            seconds += length_s;
            energy_j += vector_load(power_w + row) * length_s;
            shown += vector_load(evidence + row) * length_s;
        }
    } else {
        for (size_t row = rows_first_vector(rows), last = rows_last(rows); row <= last; row += VECTOR_WIDTH) {
            vector_mask chosen = rows_mask(rows, row);
            vector_real length_s = vector_load(spans->seconds + row);
            seconds += vector_where(chosen, length_s);
            energy_j += vector_where(chosen, vector_load(power_w + row) * length_s);
            shown += vector_where(chosen, vector_load(evidence + row) * length_s);
        }
    }
    sum->from_ms = sum->seconds > 0 ? sum->from_ms : spans->begin_ms[__builtin_ctzll(rows)];
    sum->to_ms = spans->end_ms[rows_last(rows)];
    sum->seconds += vector_sum(seconds);
    sum->energy_j += vector_sum(energy_j);
    sum->evidence += vector_sum(shown);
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

#define COLUMN(slot) spans->values[slot]

INLINED void derive(const struct stats_builder *builder, struct derived *derived)
{
    const struct span_block *spans = builder->spans;
    bool has_meter = slotset_has(&spans->nonzero, SLOT_DC_POWER);
    span_block_sum_gpus(spans, SLOT_GPU_POWER, derived->gpus_w);
    span_block_sum_gpus(spans, SLOT_GPU_UTIL, derived->gpu_util);
    EACH_VECTOR (row, spans) {
        vector_real package_w = vector_known(COLUMN(SLOT_PCK_POWER) + row);
        vector_real gpus_w = vector_load(derived->gpus_w + row);
        vector_real power_w = has_meter ? vector_known(COLUMN(SLOT_DC_POWER) + row)
                                        : package_w + vector_known(COLUMN(SLOT_DRAM_POWER) + row) + gpus_w;
        vector_store(derived->power_w + row, power_w);
        vector_store(derived->processors_w + row, vector_choose(package_w > 0, package_w, power_w));
        vector_store(derived->parts_w + row, package_w + gpus_w);
        vector_store(derived->dc_margin_w + row,
                     vector_load(COLUMN(SLOT_DC_POWER) + row) - UNDERPOWERED_SHARE * (package_w + gpus_w));
        /* Cycles are the better count where EAR 7.0 to 7.3 cap a process's utilization at 100%. */
        vector_real by_cycles =
            vector_load(COLUMN(SLOT_CYCLES) + row) * vector_load(spans->count_shares + row) /
            (vector_load(spans->seconds + row) * 1000 * vector_load(COLUMN(SLOT_AVG_CPUFREQ) + row));
        vector_real cpus = vector_max(vector_known(COLUMN(SLOT_CPU_UTIL) + row) / 100,
                                      vector_where(by_cycles < INFINITY, by_cycles));
        vector_real gbs = vector_known(COLUMN(SLOT_GBS) + row);
        vector_real mpi = vector_known(COLUMN(SLOT_PERC_MPI) + row);
        vector_store(derived->cpus + row, cpus);
        vector_store(derived->gbs + row, gbs);
        vector_store(derived->excess_gbs + row,
                     vector_where(cpus > 0, gbs - builder->limits->cpu_gbs * cpus));
        vector_store(derived->mpi + row, mpi);
        vector_store(derived->mpi_w + row, power_w * mpi / 100);
        vector_store(derived->work + row, vector_known(COLUMN(SLOT_GFLOPS) + row) +
                                              GFLOPS_PER_GPU_PERCENT * vector_load(derived->gpu_util + row));
    }
}

/* Each of the `busy` rows ends a stretch of `idle` ones. */
INLINED void add_idle_stretches(struct gpu_stats *gpu, const struct span_block *spans, uint64_t idle,
                                uint64_t busy, const double *power_w, const struct derived *derived)
{
    double others_work[SAMPLE_BLOCK_ROWS];
    for (size_t row = 0; idle && row < spans->rows; row += VECTOR_WIDTH)
        vector_store(others_work + row,
                     vector_where(vector_load(derived->gpu_util + row) >= LOADED_GPU_UTIL, vector_of(1)));
    for (;;) {
        uint64_t stretch = idle & ((busy & -busy) - 1);
        extend(&gpu->idle, spans, stretch, power_w, others_work);
        if (gpu->idle.seconds > gpu->longest_idle.seconds)
            gpu->longest_idle = gpu->idle;
        if (busy == 0)
            return;
        gpu->idle = (struct interval_sum){0};
        idle &= ~stretch;
        busy &= -(idle & -idle);
    }
}

INLINED void add_throttling(const struct stats_builder *builder, unsigned number, uint64_t loaded,
                            const double *power_w)
{
    const struct span_block *spans = builder->spans;
    struct gpu_stats *gpu = &builder->stats->gpu[number];
    const double *khz = COLUMN(SLOT_GPU_FREQ + number);
    uint64_t hot = loaded & rows_at_least(spans, COLUMN(SLOT_GPU_TEMPERATURE + number),
                                          builder->limits->hot_gpu_celsius);
    if (hot == 0) {
        vector_real best_khz = vector_of(gpu->best_khz);
        EACH_VECTOR (row, spans)
            best_khz = vector_max(vector_where(rows_mask(loaded, row), vector_load(khz + row)), best_khz);
        gpu->best_khz = vector_most(best_khz);
        return;
    }
    for (; loaded; loaded &= loaded - 1) {
        size_t row = (size_t)__builtin_ctzll(loaded);
        gpu->best_khz = MAX_OF(gpu->best_khz, khz[row]);
        if (khz[row] < (1 - builder->limits->throttle_drop) * gpu->best_khz && hot >> row & 1)
            interval_sum_add(&gpu->throttled, spans->begin_ms[row], spans->end_ms[row], spans->seconds[row],
                             power_w[row] * (1 - khz[row] / gpu->best_khz), khz[row] / gpu->best_khz);
    }
}

INLINED void add_to_gpu(const struct stats_builder *builder, unsigned number, const struct derived *derived)
{
    const struct span_block *spans = builder->spans;
    struct gpu_stats *gpu = &builder->stats->gpu[number];
    const double *util = COLUMN(SLOT_GPU_UTIL + number);
    double power_w[SAMPLE_BLOCK_ROWS];
    EACH_VECTOR (row, spans)
        vector_store(power_w + row, vector_known(COLUMN(SLOT_GPU_POWER + number) + row));
    uint64_t clocked = rows_over(spans, COLUMN(SLOT_GPU_FREQ + number), 0);
    uint64_t rows = spans->timed & rows_at_least(spans, util, -INFINITY);
    /* A loop of nothing but zeros is a failed reading. */
    if (rows & ~clocked)
        rows &= clocked | spans->by_records | rows_over(spans, power_w, 0) | rows_over(spans, util, 0);
    extend(&gpu->all, spans, rows, power_w, util);
    uint64_t idle = rows & rows_at_most(spans, util, builder->limits->idle_util);
    add_idle_stretches(gpu, spans, idle, rows & ~idle, power_w, derived);
    uint64_t loaded = rows & clocked & rows_at_least(spans, util, LOADED_GPU_UTIL);
    if (loaded)
        add_throttling(builder, number, loaded, power_w);
}

INLINED double sum_over_time(const struct span_block *spans, uint64_t rows, const double *values)
{
    vector_real sums = {0};
    for (size_t row = 0; rows && row < spans->rows; row += VECTOR_WIDTH)
        sums +=
            vector_where(rows_mask(rows, row), vector_load(values + row) * vector_load(spans->seconds + row));
    return vector_sum(sums);
}

INLINED uint64_t spinning_rows(const struct span_block *spans, const struct thresholds *limits,
                               const struct derived *derived)
{
    uint64_t rows = spans->timed & rows_under(spans, COLUMN(SLOT_GBS), limits->spin_gbs);
    if (rows == 0)
        return 0;
    return rows & rows_over(spans, COLUMN(SLOT_CPI), 0) &
           rows_under(spans, COLUMN(SLOT_CPI), limits->spin_cpi) &
           rows_under(spans, COLUMN(SLOT_GFLOPS), limits->spin_gflops) &
           ~rows_at_least(spans, COLUMN(SLOT_IO_MBS), limits->spin_mbs) &
           ~rows_over(spans, derived->gpu_util, limits->idle_util) &
           rows_under(spans, derived->mpi, MOSTLY_MPI) &
           (rows_at_most(spans, derived->cpus, 0) | rows_at_least(spans, derived->cpus, limits->spin_cpus));
}

INLINED void add_to_node(const struct stats_builder *builder, const struct derived *derived)
{
    const struct span_block *spans = builder->spans;
    const struct thresholds *limits = builder->limits;
    struct node_stats *stats = builder->stats;
    const double *power_w = derived->power_w;
    uint64_t all = spans->timed;
    uint64_t in_io = all & rows_at_least(spans, COLUMN(SLOT_IO_MBS), limits->io_mbs);
    extend(&stats->all, spans, all, power_w, derived->gbs);
    extend(&stats->mpi, spans, all, derived->mpi_w, derived->mpi);
    extend(&stats->io, spans, in_io, power_w, derived->work);
    extend(&stats->not_io, spans, all & ~in_io, power_w, derived->work);
    stats->cpu_s += sum_over_time(spans, all, derived->cpus);
    stats->io_cpu_s += sum_over_time(spans, in_io, derived->cpus);
    struct interval_sum computing = {0};
    extend(&computing, spans, all & rows_at_least(spans, derived->work, limits->computing_gflops), power_w,
           derived->work);
    stats->computing_s += computing.seconds;
    /* The bandwidth is the whole node's, so it counts only if the job's CPUs could have drawn it. */
    uint64_t memory_bound = all & ~in_io & rows_over(spans, COLUMN(SLOT_CPI), limits->memory_cpi);
    if (memory_bound)
        memory_bound &= rows_over(spans, COLUMN(SLOT_GBS), limits->memory_gbs) &
                        rows_at_most(spans, derived->excess_gbs, 0);
    extend(&stats->memory_bound, spans, memory_bound, derived->processors_w, derived->gbs);
    extend(&stats->spinning, spans, spinning_rows(spans, limits, derived), power_w, COLUMN(SLOT_CPI));
    if (!slotset_has(&spans->nonzero, SLOT_DC_POWER))
        return;
    uint64_t unpowered = all & rows_at_most(spans, COLUMN(SLOT_DC_POWER), 0);
    extend(&stats->unpowered, spans, unpowered, power_w, power_w);
    extend(&stats->underpowered, spans,
           all & ~unpowered & ~spans->divided & rows_under(spans, derived->dc_margin_w, 0), power_w,
           derived->parts_w);
}

static void add_silence(struct node_stats *stats, int64_t from_ms, int64_t to_ms)
{
    *ARRAY_PUSH(&stats->silences) =
        (struct interval_sum){from_ms, to_ms, (double)(to_ms - from_ms) / 1000, 0, 0};
}

static void add_times(struct stats_builder *builder, const double *power_w)
{
    const struct span_block *spans = builder->spans;
    struct node_stats *stats = builder->stats;
    for (uint64_t rest = spans->incomplete; rest; rest &= rest - 1) {
        size_t row = (size_t)__builtin_ctzll(rest);
        stats->gap_s += (double)spans->gap_ms[row] / 1000;
        stats->bridged_s += power_w[row] > 0 ? spans->bridged_s[row] : 0;
        if (spans->gap_ms[row] > 0 && spans->timed >> row & 1)
            add_silence(stats, spans->begin_ms[row] - spans->gap_ms[row], spans->begin_ms[row]);
    }
    stats->bases |= spans->bases;
    builder->last_ms = spans->timed ? spans->end_ms[rows_last(spans->timed)] : builder->last_ms;
    int64_t longest_ms = builder->longest_ms;
    for (size_t row = 0; row < spans->rows; row++)
        longest_ms = MAX_OF(longest_ms, spans->end_ms[row] - spans->begin_ms[row]);
    builder->longest_ms = longest_ms;
}

VECTORISED static void add_spans(struct stats_builder *builder)
{
    struct derived derived;
    derive(builder, &derived);
    for (unsigned rest = builder->spans->gpus; rest; rest &= rest - 1)
        add_to_gpu(builder, (unsigned)__builtin_ctz(rest), &derived);
    add_to_node(builder, &derived);
    bin_filler_add(&builder->bins, builder->spans, derived.power_w, derived.gpu_util);
    add_times(builder, derived.power_w);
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
    bin_filler_open(&builder.bins, binning);
    stats->gpus = builder.spans->gpus;
    stats->present = builder.spans->present;
    stats->nonzero = builder.spans->nonzero;
    stats->bins = builder.bins.bins;
    struct statistics_builder *statistics = complete ? statistics_builder_open(builder.spans) : NULL;
    while (node_cursor_next(node_cursor)) {
        add_spans(&builder);
        if (statistics)
            statistics_builder_add(statistics);
    }
    if (statistics)
        stats->statistics = statistics_builder_close(statistics);
    stats->implausible = node_cursor_close(node_cursor);
    bin_filler_finish(&builder.bins);
    finish(&builder);
}

void node_stats_destroy(struct node_stats *stats)
{
    free(stats->statistics.items);
    free(stats->bins);
    free(stats->silences.items);
}

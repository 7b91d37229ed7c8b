#include "replay/analysis/summary/node_bins.h"

#include "replay/analysis/pass/span_rows.h"
#include "replay/base/memory.h"

#include <math.h>

/* A larger value would overflow the bins' sums. */
static const double MOST_VALUE = 1e30;

static int64_t bin_end_ms(const struct binning *binning, size_t bin)
{
    return bin + 1 < binning->count ? binning_edge_ms(binning, bin + 1) : INT64_MAX;
}

void bin_filler_open(struct bin_filler *filler, const struct binning *binning)
{
    *filler = (struct bin_filler){.binning = binning,
                                  .bins = memory_zeroed(binning->count, sizeof *filler->bins),
                                  .bin_end_ms = bin_end_ms(binning, 0)};
    for (size_t i = 0; i < COUNT_OF(filler->latest); i++)
        filler->latest[i] = NAN;
}

#define VALUES(slot) vector_load(spans->values[slot] + row)

INLINED vector_real positive_or_absent(vector_real values)
{
    return vector_choose(values > 0, values, vector_of(NAN));
}

/* How much the processors ran, in a unit that is the same on like nodes. */
INLINED vector_real activity(const struct span_block *spans, size_t row)
{
    vector_real util = VALUES(SLOT_CPU_UTIL);
    vector_real cycles = VALUES(SLOT_CYCLES) * vector_load(spans->count_shares + row);
    vector_real khz = VALUES(SLOT_AVG_CPUFREQ);
    vector_real by_cycles = cycles / (vector_load(spans->seconds + row) * khz);
    return vector_choose(util > 0, util,
                         vector_choose((cycles > 0) & (khz > 0), by_cycles, VALUES(SLOT_GFLOPS)));
}

/* Gives each row its trends side by side. `gpus` is NaN where their utilization is unknown. */
INLINED void find_trends(const struct span_block *spans, const double *power_w, const double *gpu_util,
                         double gpus, vector_real trends[TREND_VECTORS][SAMPLE_BLOCK_ROWS])
{
    EACH_VECTOR (row, spans) {
        vector_real hottest = {0};
#pragma GCC unroll 4
        for (unsigned socket = 0; socket < WIDTH_SOCKET; socket++)
            hottest = vector_max(VALUES(SLOT_TEMPERATURE + socket), hottest);
        const vector_real now[TREND_VECTORS * VECTOR_WIDTH] = {
            [TREND_POWER] = positive_or_absent(vector_load(power_w + row)),
            [TREND_FREQUENCY] = positive_or_absent(VALUES(SLOT_AVG_CPUFREQ)),
            [TREND_GFLOPS] = VALUES(SLOT_GFLOPS),
            [TREND_GBS] = VALUES(SLOT_GBS),
            [TREND_MPI] = VALUES(SLOT_PERC_MPI),
            [TREND_IO] = VALUES(SLOT_IO_MBS),
            [TREND_GPU_UTIL] = vector_load(gpu_util + row) / gpus,
            [TREND_SET_FREQUENCY] = positive_or_absent(VALUES(SLOT_DEF_FREQ)),
            [TREND_TEMPERATURE] = positive_or_absent(hottest),
            [TREND_ACTIVITY] = activity(spans, row)};
#pragma GCC unroll 4
        for (size_t i = 0; i < TREND_VECTORS; i++) {
            const vector_real *some = now + i * VECTOR_WIDTH;
            vector_transpose(some[0], some[1], some[2], some[3], trends[i] + row);
        }
    }
}

/* What some rows give to one bin, times milliseconds. */
struct bin_sums {
    vector_real trends[TREND_VECTORS];
    int64_t ms;
};

INLINED void add_to_bin(struct bin *bin, struct bin_sums *sums)
{
    if (sums->ms == 0)
        return;
    bin->seconds += (float)((double)sums->ms / 1000);
#pragma GCC unroll 16
    for (unsigned trend = 0; trend < TREND_COUNT; trend++)
        bin->means[trend] += (float)(sums->trends[trend / VECTOR_WIDTH] / 1000)[trend % VECTOR_WIDTH];
    *sums = (struct bin_sums){0};
}

VECTORISED void bin_filler_add(struct bin_filler *filler, const struct span_block *spans,
                               const double *power_w, const double *gpu_util)
{
    bool has_util = spans->gpus && slotset_has_metric(&spans->present, catalogue_at(SLOT_GPU_UTIL));
    vector_real trends[TREND_VECTORS][SAMPLE_BLOCK_ROWS];
    find_trends(spans, power_w, gpu_util, has_util ? (double)__builtin_popcount(spans->gpus) : NAN, trends);
    vector_real latest[TREND_VECTORS];
    memcpy(latest, filler->latest, sizeof latest);
    struct bin_sums sums = {0};
    for (uint64_t rest = spans->timed; rest; rest &= rest - 1) {
        size_t row = (size_t)__builtin_ctzll(rest);
#pragma GCC unroll 4
        for (size_t i = 0; i < TREND_VECTORS; i++)
            latest[i] = vector_choose(vector_sizes(trends[i][row]) < MOST_VALUE, trends[i][row], latest[i]);
        for (int64_t at_ms = spans->begin_ms[row], end_ms; at_ms < spans->end_ms[row]; at_ms = end_ms) {
            while (at_ms >= filler->bin_end_ms) {
                add_to_bin(&filler->bins[filler->bin], &sums);
                filler->bin_end_ms = bin_end_ms(filler->binning, ++filler->bin);
            }
            end_ms = MIN_OF(spans->end_ms[row], filler->bin_end_ms);
            sums.ms += end_ms - at_ms;
#pragma GCC unroll 4
            for (size_t i = 0; i < TREND_VECTORS; i++)
                sums.trends[i] += latest[i] * (double)(end_ms - at_ms);
        }
    }
    add_to_bin(&filler->bins[filler->bin], &sums);
    memcpy(filler->latest, latest, sizeof latest);
}

void bin_filler_finish(struct bin_filler *filler)
{
    for (struct bin *bin = filler->bins; bin < filler->bins + filler->binning->count; bin++)
        for (unsigned trend = 0; trend < TREND_COUNT; trend++)
            bin->means[trend] = bin->seconds > 0 ? bin->means[trend] / bin->seconds : NAN;
}

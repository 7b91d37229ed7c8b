#include "replay/fleet/job/measures.h"

#include <math.h>
#include <string.h>

const struct term measure_terms[MEASURE_COUNT + 1] = {
    [MEASURE_FLOPS] = {"gflops_per_watt", "GFLOPS/W"},
    [MEASURE_GPU_USE] = {"busy_gpus_per_kw", "busy GPUs/kW"},
    [MEASURE_IO] = {"io_mib_per_s", "MiB/s"},
    [MEASURE_NONE] = {"none", ""},
};

const enum key part_keys[PART_COUNT] = {KEY_ENERGY_PACKAGE_J, KEY_ENERGY_DRAM_J, KEY_ENERGY_GPU_J,
                                        KEY_ENERGY_NODE_J};

static const char *const io_byte_keys[] = {"darshan_tot_bytes_read_posix", "darshan_tot_bytes_written_posix"};

void measures_keys(const struct measure_settings *settings, struct texts *keys)
{
    static const enum key own_keys[] = {
        KEY_ENERGY_J,
        KEY_ENERGY_QUALITY,
        KEY_NODE_SHARED,
        KEY_ENERGY_METHOD,
        KEY_DURATION_S,
        KEY_NODE_POWER_MEAN_W,
        KEY_GPUS,
        KEY_GPU_UTIL_MEAN,
        KEY_GFLOPS_MEAN,
        KEY_GPU_GFLOPS_MEAN,
        KEY_GFLOPS_PER_WATT,
        KEY_DARSHAN_START_TIME,
        KEY_DARSHAN_AGG_PERF_BY_SLOWEST_POSIX,
    };
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        texts_add(keys, key_table[own_keys[i]].name);
    for (size_t i = 0; i < PART_COUNT; i++)
        texts_add(keys, key_table[part_keys[i]].name);
    for (size_t i = 0; i < COUNT_OF(io_byte_keys) && settings->by_io; i++)
        texts_add(keys, io_byte_keys[i]);
    for (size_t i = 0; i < ACCESS_BINS && settings->by_io; i++)
        texts_add(keys, access_bins[i].key);
}

double row_amount(const struct facts *row, enum key key)
{
    double value = facts_number(row, key);
    return value >= 0 && isfinite(value) ? value : NAN;
}

/* A quality that this release does not know is at least not a measurement. */
static enum energy_quality stated_quality(const char *name)
{
    for (int quality = 0; quality < QUALITY_COUNT; quality++)
        if (strcasecmp(name, energy_quality_name((enum energy_quality)quality)) == 0)
            return (enum energy_quality)quality;
    return QUALITY_ESTIMATED;
}

static void take_quality(struct fleet_job *job, const struct facts *row)
{
    static const char modelled[] = "modelled";
    const char *name = facts_text(row, KEY_ENERGY_QUALITY);
    job->states_quality = *name != '\0';
    if (job->states_quality)
        job->quality = stated_quality(name);
    else if (strncasecmp(facts_text(row, KEY_ENERGY_METHOD), modelled, strlen(modelled)) == 0)
        job->quality = QUALITY_SHARE;
    else
        job->quality = job->basis == ENERGY_OF_NODE ? QUALITY_MEASURED : QUALITY_LOWER_BOUND;
    job->sharing = job->quality <= QUALITY_SHARED_NODE      ? job->quality
                   : facts_number(row, KEY_NODE_SHARED) > 0 ? QUALITY_SHARED_NODE
                                                            : QUALITY_MEASURED;
}

static void take_energy(struct fleet_job *job, const struct facts *row)
{
    job->energy_j = row_amount(row, KEY_ENERGY_J);
    double parts_j = 0;
    for (size_t i = 0; i < PART_REST; i++) {
        job->part_energy_j[i] = row_amount(row, part_keys[i]);
        parts_j += fmax(job->part_energy_j[i], 0);
    }
    double node_j = row_amount(row, part_keys[PART_REST]);
    job->basis = node_j > 0                             ? ENERGY_OF_NODE
                 : job->part_energy_j[PART_PACKAGE] > 0 ? ENERGY_OF_PARTS
                                                        : ENERGY_WITHOUT_CPUS;
    job->part_energy_j[PART_REST] = node_j > 0 ? fmax(node_j - parts_j, 0) : NAN;
    take_quality(job, row);
    if (!(job->energy_j > 0))
        measures_scale_energy(job, NAN);
}

static void take_energy_measures(struct fleet_job *job, const struct facts *row,
                                 const struct measure_settings *settings)
{
    double nodes = fmax(job->nodes, 1);
    double node_w = row_amount(row, KEY_NODE_POWER_MEAN_W);
    if (!(node_w > 0))
        node_w = job->energy_j / row_amount(row, KEY_DURATION_S) / nodes;
    job->host_power_w = node_w * (1 - fmax(job->part_energy_j[PART_GPU], 0) / job->energy_j);

    double gpus = row_amount(row, KEY_GPUS);
    double gpu_util = row_amount(row, KEY_GPU_UTIL_MEAN);
    job->does_work[MEASURE_GPU_USE] = gpus > 0 && gpu_util > 0 && gpu_util >= settings->min_gpu_util;
    job->efficiencies[MEASURE_GPU_USE] = gpus * gpu_util / 100 / (node_w * nodes / 1000);

    double per_watt = row_amount(row, KEY_GFLOPS_PER_WATT);
    double gpu_gflops = fmax(row_amount(row, KEY_GPU_GFLOPS_MEAN) * gpus / nodes, 0);
    double gflops = fmax(fmax(row_amount(row, KEY_GFLOPS_MEAN), 0) + gpu_gflops, per_watt * node_w);
    bool has_uncounted_work = job->does_work[MEASURE_GPU_USE] && gpu_gflops == 0;
    job->does_work[MEASURE_FLOPS] = gflops > 0 && gflops >= settings->min_gflops && !has_uncounted_work;
    job->efficiencies[MEASURE_FLOPS] = per_watt;
}

static float *access_shares(const struct facts *row)
{
    double counts[ACCESS_BINS];
    double totals[ACCESS_DIRECTIONS] = {0};
    for (size_t bin = 0; bin < ACCESS_BINS; bin++) {
        counts[bin] = fmax(facts_number_named(row, access_bins[bin].key), 0);
        totals[bin / ACCESS_RANGES] += counts[bin];
    }
    if (totals[0] + totals[1] == 0)
        return NULL;
    float *shares = memory_zeroed(ACCESS_BINS, sizeof *shares);
    for (size_t bin = 0; bin < ACCESS_BINS; bin++)
        shares[bin] = (float)(counts[bin] / totals[bin / ACCESS_RANGES]);
    return shares;
}

static void take_io_measure(struct fleet_job *job, const struct facts *row,
                            const struct measure_settings *settings)
{
    double bytes = 0;
    for (size_t i = 0; i < COUNT_OF(io_byte_keys); i++)
        bytes += fmax(facts_number_named(row, io_byte_keys[i]), 0);
    double mib_per_s = row_amount(row, KEY_DARSHAN_AGG_PERF_BY_SLOWEST_POSIX);
    job->does_work[MEASURE_IO] = bytes >= settings->min_io_bytes && mib_per_s > 0;
    job->efficiencies[MEASURE_IO] = mib_per_s;
    job->io_time_s = bytes / 0x1p20 / mib_per_s;
    job->log_start_s = row_amount(row, KEY_DARSHAN_START_TIME);
    job->access_shares = access_shares(row);
}

void measures_take(struct fleet_job *job, const struct facts *row, const struct measure_settings *settings)
{
    job->host_power_w = job->log_start_s = job->io_time_s = NAN;
    take_energy(job, row);
    if (settings->by_io)
        take_io_measure(job, row, settings);
    else
        take_energy_measures(job, row, settings);
    for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
        if (!job->does_work[measure] || !isfinite(job->efficiencies[measure]))
            job->efficiencies[measure] = NAN;
}

void measures_scale_energy(struct fleet_job *job, double factor)
{
    job->energy_j *= factor;
    for (size_t i = 0; i < PART_COUNT; i++)
        job->part_energy_j[i] *= factor;
}

enum efficiency_measure measures_own(const struct fleet_job *job)
{
    enum efficiency_measure measure = MEASURE_FLOPS;
    while (measure < MEASURE_NONE && !job->does_work[measure])
        measure++;
    return measure;
}

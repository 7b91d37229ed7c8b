#include "replay/source/system/fs_series.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Past this, files that the current window does not need are unloaded. */
enum { KEPT_BYTES = 256 << 20 };

static const double GIB = 1 << 30;

/* A series over a window. */
struct series_totals {
    double values, known, zeros;
    double sum, least, most;             /* of single values */
    double samples, least_sum, most_sum; /* of the samples that have any value */
    double amount, seconds;
    uint32_t width;
};

bool fs_series_add(struct fs_series *series, const char *path, struct error *error)
{
    struct tokio_file file;
    if (!tokio_file_open(&file, path, error))
        return false;
    const char *name = file.outline.file_system;
    if (*name && *series->file_system && strcmp(name, series->file_system) != 0)
        return error_set(error,
                         "%s is a series of %s, but an earlier file is one of %s; give those of one "
                         "file system",
                         path, name, series->file_system);
    if (*name)
        memcpy(series->file_system, name, sizeof series->file_system);
    size_t at = series->files.count;
    (void)ARRAY_PUSH(&series->files);
    for (; at > 0 && series->files.items[at - 1].outline.from_ms > file.outline.from_ms; at--)
        series->files.items[at] = series->files.items[at - 1];
    series->files.items[at] = file;
    return true;
}

void fs_series_destroy(struct fs_series *series)
{
    for (size_t i = 0; i < series->files.count; i++)
        tokio_file_unload(&series->files.items[i]);
    free(series->files.items);
}

static void load_window(struct fs_series *series, int64_t from_ms, int64_t to_ms, struct reporter *reporter)
{
    size_t kept_bytes = 0;
    for (size_t i = 0; i < series->files.count; i++) {
        struct tokio_file *file = &series->files.items[i];
        struct error error = {0};
        if (file->outline.from_ms >= to_ms || file->outline.to_ms <= from_ms) {
            kept_bytes += file->memory.size;
            if (kept_bytes > KEPT_BYTES)
                tokio_file_unload(file);
        } else if (!tokio_file_load(file, &error)) {
            reporter_say(reporter, REPORT_DAMAGE, "%s; the file is left out", error.text);
            file->outline = (struct tokio_outline){0};
        }
    }
}

/* The first sample of a series from that time on, or else its end. */
static size_t index_from(const struct tokio_file *file, size_t which, int64_t time_ms)
{
    size_t low = 0;
    for (size_t high = file->outline.counts[which]; low < high;) {
        size_t middle = (low + high) / 2;
        if (file->samples[which][middle].time_ms < time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_sample(struct series_totals *totals, const struct tokio_sample *sample)
{
    totals->values += sample->values;
    if (sample->known == 0)
        return;
    totals->known += sample->known;
    totals->zeros += sample->zeros;
    totals->sum += sample->sum;
    totals->least = fmin(totals->least, sample->least);
    totals->most = fmax(totals->most, sample->most);
    totals->samples++;
    totals->least_sum = fmin(totals->least_sum, sample->sum);
    totals->most_sum = fmax(totals->most_sum, sample->sum);
    totals->amount += sample->sum * sample->step_s;
    totals->seconds += sample->step_s;
    totals->width = MAX_OF(totals->width, sample->values);
}

/* The file that counts at that time, or NULL: of several, the one that starts last. It may lower *until_ms.
 */
static const struct tokio_file *file_at(const struct fs_series *series, size_t which, int64_t time_ms,
                                        int64_t *until_ms)
{
    for (size_t i = series->files.count; i-- > 0;) {
        const struct tokio_file *file = &series->files.items[i];
        if (file->outline.counts[which] == 0 || file->outline.to_ms <= time_ms)
            continue;
        bool has_started = file->outline.from_ms <= time_ms;
        *until_ms = MIN_OF(*until_ms, has_started ? file->outline.to_ms : file->outline.from_ms);
        if (has_started)
            return file;
    }
    return NULL;
}

static struct series_totals sum_window(const struct fs_series *series, size_t which, int64_t from_ms,
                                       int64_t to_ms)
{
    struct series_totals totals = {.least = INFINITY, .least_sum = INFINITY};
    while (from_ms < to_ms) {
        int64_t until_ms = to_ms;
        const struct tokio_file *file = file_at(series, which, from_ms, &until_ms);
        size_t end = file ? index_from(file, which, until_ms) : 0;
        for (size_t i = file ? index_from(file, which, from_ms) : 0; i < end; i++)
            add_sample(&totals, &file->samples[which][i]);
        from_ms = until_ms;
    }
    return totals;
}

PRINTF_LIKE(3, 4) static void add_figure(struct facts *facts, double value, const char *key_format, ...)
{
    char key[64];
    va_list arguments;
    va_start(arguments, key_format);
    vsnprintf(key, sizeof key, key_format, arguments);
    va_end(arguments);
    facts_add_figure(facts, facts_key_for(facts, key), value);
}

static void add_bytes_facts(const struct series_totals *totals, const char *word, struct facts *facts)
{
    const struct {
        const char *name;
        double bytes_per_s;
    } rates[] = {
        {"ave", totals->sum / totals->samples}, {"min", totals->least_sum}, {"max", totals->most_sum}};
    add_figure(facts, totals->amount, "fs_tot_bytes_%s", word);
    add_figure(facts, totals->amount / GIB, "fs_tot_gibs_%s", word);
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        add_figure(facts, rates[i].bytes_per_s, "fs_%s_bytes_%s_per_sec", rates[i].name, word);
        add_figure(facts, rates[i].bytes_per_s / GIB, "fs_%s_gibs_%s_per_sec", rates[i].name, word);
    }
    add_figure(facts, totals->zeros / totals->values, "fs_frac_zero_%s", word);
}

static void add_totals_facts(const struct series_totals *totals, const struct tokio_series *series,
                             struct facts *facts)
{
    if (series->kind == TOKIO_OSS_CPU)
        facts_add_figure(facts, KEY_FS_FRAC_MISSING, (totals->values - totals->known) / totals->values);
    if (totals->known == 0)
        return;
    if (series->kind == TOKIO_BYTES) {
        add_bytes_facts(totals, series->word, facts);
    } else if (series->kind == TOKIO_OPERATIONS) {
        add_figure(facts, totals->amount, "fs_tot_%s_ops", series->word);
        add_figure(facts, totals->sum / totals->known, "fs_ave_%s_ops_per_sec", series->word);
        add_figure(facts, totals->least, "fs_min_%s_ops_per_sec", series->word);
        add_figure(facts, totals->most, "fs_max_%s_ops_per_sec", series->word);
    } else {
        add_figure(facts, totals->sum / totals->known, "fs_ave_%s_cpu", series->word);
        add_figure(facts, totals->most, "fs_max_%s_cpu", series->word);
    }
}

bool fs_series_describe(struct fs_series *series, int64_t from_ms, int64_t to_ms, struct facts *facts,
                        struct reporter *reporter)
{
    load_window(series, from_ms, to_ms, reporter);
    size_t before = facts->count;
    double coverage = NAN;
    uint32_t targets = 0;
    for (size_t which = 0; which < TOKIO_SERIES_COUNT; which++) {
        struct series_totals totals = sum_window(series, which, from_ms, to_ms);
        add_totals_facts(&totals, &tokio_series[which], facts);
        if (tokio_series[which].kind != TOKIO_BYTES || totals.known == 0)
            continue;
        targets = MAX_OF(targets, totals.width);
        double covered_s = totals.seconds * totals.known / (totals.samples * totals.width);
        coverage = fmin(coverage, fmin(1, covered_s * 1000 / (double)(to_ms - from_ms)));
    }
    facts_add_figure(facts, KEY_FS_COVERAGE, coverage);
    if (targets > 0)
        facts_add_integer(facts, KEY_FS_TARGETS, targets);
    return facts->count > before;
}

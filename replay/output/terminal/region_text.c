#include "replay/output/terminal/region_text.h"

#include "replay/output/terminal/totals_text.h"

enum { MOST_NAMED = 6 };

/* The slivers that are left between inner regions need no note. */
static const double LEAST_EXPLAINED = 0.0005;

/* A smaller error would suggest a precision that no meter has. */
static const double LEAST_ERROR_SHOWN = 0.005;

static const struct totals_column energy_columns[] = {
    {.heading = "REGION"},
    {"COUNT", .key = KEY_COUNT},
    {"TIME", .key = KEY_DURATION_S},
    {"ENERGY", .key = KEY_ENERGY_J},
    {"+/-", .key = KEY_ENERGY_ERROR_J},
    {"SHARE", .key = KEY_ENERGY_FRAC},
    {"INCLUSIVE", .key = KEY_ENERGY_INCLUSIVE_J},
    {"POWER", .key = KEY_POWER_MEAN_W},
    {"CO2", .key = KEY_CO2_G},
    {"COST", .key = KEY_COST},
    {"QUALITY", .key = KEY_ENERGY_QUALITY},
};

static const struct totals_column metric_columns[] = {
    {.heading = "PER NODE"},           {"POWER", .key = KEY_NODE_POWER_MEAN_W},
    {"CPI", .key = KEY_CPI_MEAN},      {"FLOPS", .key = KEY_GFLOPS_MEAN},
    {"MEMORY", .key = KEY_GBS_MEAN},   {"I/O", .key = KEY_IO_MBS_MEAN},
    {"MPI", .key = KEY_PERC_MPI_MEAN}, {"CLOCK", .key = KEY_AVG_CPUFREQ_MEAN},
    {"GPU", .key = KEY_GPU_UTIL_MEAN},
};

static bool holds_others(const struct facts *row)
{
    return facts_number(row, KEY_ENERGY_INCLUSIVE_J) > 1.0001 * facts_number(row, KEY_ENERGY_J);
}

static void put_energy(const struct text_lines *lines, struct region_rows *rows)
{
    struct totals_text table = {.columns = energy_columns, .column_count = COUNT_OF(energy_columns)};
    for (size_t i = 0; i < rows->rows.count; i++) {
        struct facts shown = {0};
        facts_merge(&shown, &rows->rows.items[i]);
        if (!holds_others(&shown))
            facts_remove(&shown, KEY_ENERGY_INCLUSIVE_J);
        if (!(facts_number(&shown, KEY_ENERGY_ERROR_J) >=
              LEAST_ERROR_SHOWN * facts_number(&shown, KEY_ENERGY_J)))
            facts_remove(&shown, KEY_ENERGY_ERROR_J);
        totals_text_add(&table, facts_text(&shown, KEY_REGION), &shown);
        facts_destroy(&shown);
    }
    totals_text_add_total(&table, &rows->whole);
    totals_text_put(&table, lines);
    totals_text_destroy(&table);
}

static void put_metrics(const struct text_lines *lines, struct region_rows *rows)
{
    struct totals_text table = {.columns = metric_columns, .column_count = COUNT_OF(metric_columns)};
    for (struct facts *row = rows->rows.items; row < rows->rows.items + rows->rows.count; row++) {
        bool has_metric = false;
        for (size_t i = 2; i < COUNT_OF(metric_columns); i++)
            has_metric |= facts_find(row, metric_columns[i].key) != NULL;
        if (has_metric)
            totals_text_add(&table, facts_text(row, KEY_REGION), row);
    }
    if (table.rows > 0) {
        fputc('\n', lines->stream);
        totals_text_put(&table, lines);
    }
    totals_text_destroy(&table);
}

static void explain_split(const struct text_lines *lines, const struct region_rows *rows, const char *split,
                          const char *label, const char *explanation)
{
    struct buffer names = {0};
    size_t count = 0;
    for (const struct facts *row = rows->rows.items; row < rows->rows.items + rows->rows.count; row++)
        if (strcmp(facts_text(row, KEY_ENERGY_SPLIT), split) == 0 &&
            facts_number(row, KEY_ENERGY_FRAC) >= LEAST_EXPLAINED && count++ < MOST_NAMED)
            buffer_format(&names, "%s%s", count > 1 ? ", " : "", facts_text(row, KEY_REGION));
    if (count > MOST_NAMED)
        buffer_format(&names, " and %zu more", count - MOST_NAMED);
    if (count > 0)
        text_lines_say(lines, label, TONE_PLAIN, "%s: %s", names.data, explanation);
    free(names.data);
}

void region_text_put(const struct text_lines *lines, struct region_rows *rows)
{
    put_energy(lines, rows);
    put_metrics(lines, rows);
    fputc('\n', lines->stream);
    explain_split(
        lines, rows, REGION_SPLIT_FITTED, "Fitted",
        "many samples hold other regions too, so power was estimated from all samples together, by least "
        "squares. +/- is a 95% interval.");
    explain_split(
        lines, rows, REGION_SPLIT_BY_TIME, "By time",
        "energy could only be shared out by time, since the samples are too few or their mix of regions "
        "hardly varies. The true power may be quite different.");
    bool nested = false;
    for (size_t i = 0; i < rows->rows.count; i++)
        nested |= holds_others(&rows->rows.items[i]);
    if (nested)
        text_lines_say(lines, "Nesting", TONE_PLAIN, "only INCLUSIVE takes in the regions inside a region.");
}

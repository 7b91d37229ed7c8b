#include "replay/source/csv/csv_summary.h"

#include "replay/model/dataset.h"
#include "replay/source/csv/csv_number.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

/* The latest name comes first. */
static const char *const column_names[SUMMARY_COLUMN_COUNT][2] = {
    [SUMMARY_ID] = {"JOB-STEP-AID", "JOB-STEP"},
    [SUMMARY_NODES] = {"NODES", "NODES#"},
    [SUMMARY_TIME] = {"TIME(s)"},
    [SUMMARY_POWER] = {"POWER(W)", "POWER(Watts)"},
    [SUMMARY_ENERGY] = {"ENERGY(J)"},
    [SUMMARY_AVG_GHZ] = {"AVG", "FREQ(GHz)"},
    [SUMMARY_DEF_GHZ] = {"DEF"},
    [SUMMARY_IMC_GHZ] = {"IMC(GHz)"},
    [SUMMARY_GBS] = {"GBS"},
    [SUMMARY_CPI] = {"CPI"},
    [SUMMARY_GFLOPS_PER_WATT] = {"GFLOPS/W", "GFLOPS/WATT"},
    [SUMMARY_IO] = {"IO(MBs)"},
    [SUMMARY_MPI] = {"MPI%"},
    [SUMMARY_USER] = {"USER"},
    [SUMMARY_NAME] = {"APPLICATION"},
    [SUMMARY_POLICY] = {"POLICY"},
};

static const char *const policies[][2] = {{"ME", "min_energy"},       {"MT", "min_time"},
                                          {"MO", "monitoring"},       {"LB", "load_balance"},
                                          {"MTE", "min_time_energy"}, {"NP", ""}};

bool csv_summary_read_header(struct csv_summary_header *header, const struct csv_fields *fields)
{
    if (fields->count > CSV_MAX_COLUMNS)
        return false;
    struct csv_summary_header found = {.width = csv_fields_used(fields)};
    for (size_t column = 0; column < SUMMARY_COLUMN_COUNT; column++) {
        const char *const *names = column_names[column];
        found.at[column] = -1;
        for (size_t i = 0; i < found.width; i++)
            if (csv_field_is(fields->items[i], names[0]) ||
                (names[1] && csv_field_is(fields->items[i], names[1])))
                found.at[column] = (int)i;
        if (column <= SUMMARY_POWER && found.at[column] < 0)
            return false;
    }
    *header = found;
    return true;
}

/* JOB-STEP or JOB-STEP-APPLICATION, with sb for the batch step. */
static bool read_key(struct csv_field field, struct lane_key *key)
{
    char text[80];
    struct error unused;
    *key = (struct lane_key){0};
    if (!csv_field_copy(csv_field_trim(field), text, sizeof text))
        return false;
    char *app = text;
    const char *job = strsep(&app, "-");
    const char *step = strsep(&app, "-");
    return step && text_to_natural(job, &key->job) &&
           step_parse(strcasecmp(step, "sb") == 0 ? "batch" : step, &key->step, &unused) &&
           (!app || text_to_natural(app, &key->app));
}

static bool refuse_field(const struct csv_summary_header *header, const struct csv_fields *fields,
                         size_t column, const char *cause, char problem[CSV_DETAIL_BYTES])
{
    char value[41];
    csv_field_copy(fields->items[header->at[column]], value, sizeof value);
    snprintf(problem, CSV_DETAIL_BYTES, ", column %d (%s): \"%s\" %s", header->at[column] + 1,
             column_names[column][0], value, cause);
    return false;
}

/* A value is NaN where the row has none. */
static bool read_numbers(struct csv_summary_header *header, const struct csv_fields *fields,
                         double values[SUMMARY_USER], char problem[CSV_DETAIL_BYTES])
{
    struct csv_number number;
    for (size_t column = SUMMARY_NODES; column < SUMMARY_USER && !header->mark; column++)
        if (header->at[column] >= 0 &&
            csv_number_read(fields->items[header->at[column]], 0, &number) == NUMBER_READ)
            header->mark = number.shown_mark;
    for (size_t column = SUMMARY_NODES; column < SUMMARY_USER; column++) {
        enum csv_number_status status =
            header->at[column] < 0
                ? NUMBER_ABSENT
                : csv_number_read(fields->items[header->at[column]], header->mark, &number);
        if (status == NUMBER_INVALID || status == NUMBER_AMBIGUOUS)
            return refuse_field(header, fields, column, "is not a number, or could be two", problem);
        values[column] = status == NUMBER_READ ? number.real : NAN;
    }
    return true;
}

static void set_numbers(struct record *mean, const double values[SUMMARY_USER])
{
    /* The product of the mean power and the mean time is only near the energy. */
    double power_w = values[SUMMARY_ENERGY] / values[SUMMARY_NODES] / values[SUMMARY_TIME];
    if (!(isfinite(power_w) && power_w > 0))
        power_w = values[SUMMARY_POWER];
    const struct {
        unsigned slot;
        double value;
    } numbers[] = {
        {SLOT_ITERATION_TIME, values[SUMMARY_TIME]},
        {SLOT_DC_POWER, power_w},
        {SLOT_AVG_CPUFREQ, round(values[SUMMARY_AVG_GHZ] * 1e6)},
        {SLOT_DEF_FREQ, round(values[SUMMARY_DEF_GHZ] * 1e6)},
        {SLOT_AVG_IMCFREQ, round(values[SUMMARY_IMC_GHZ] * 1e6)},
        {SLOT_GBS, values[SUMMARY_GBS]},
        {SLOT_CPI, values[SUMMARY_CPI]},
        {SLOT_PERC_MPI, values[SUMMARY_MPI]},
        {SLOT_GFLOPS, values[SUMMARY_GFLOPS_PER_WATT] * values[SUMMARY_POWER]},
        {SLOT_IO_MBS, values[SUMMARY_IO] / values[SUMMARY_NODES]}, /* the one rate that eacct adds up */
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (isfinite(numbers[i].value))
            record_set_number(mean, numbers[i].slot, numbers[i].value);
}

static void set_texts(const struct csv_summary_header *header, const struct csv_fields *fields,
                      struct csv_summary_row *row)
{
    static const unsigned slots[] = {SLOT_USER, SLOT_JOB_NAME, SLOT_POLICY};
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        int at = header->at[SUMMARY_USER + i];
        if (at < 0)
            continue;
        csv_field_copy(csv_field_trim(fields->items[at]), row->texts[i], sizeof row->texts[i]);
        const char *text = row->texts[i];
        for (size_t policy = 0; slots[i] == SLOT_POLICY && policy < COUNT_OF(policies); policy++)
            if (strcasecmp(text, policies[policy][0]) == 0)
                text = policies[policy][1];
        if (*text)
            record_set(&row->mean, slots[i], (union value){.text = text});
    }
}

bool csv_summary_read_row(struct csv_summary_header *header, const struct csv_fields *fields,
                          struct csv_summary_row *row, char problem[CSV_DETAIL_BYTES])
{
    double values[SUMMARY_USER];
    if (fields->count < header->width || fields->count > CSV_MAX_COLUMNS ||
        csv_fields_used(fields) > header->width) {
        snprintf(problem, CSV_DETAIL_BYTES, ": %zu field%s where the header has %zu", fields->count,
                 text_plural(fields->count), header->width);
        return false;
    }
    if (!read_key(fields->items[header->at[SUMMARY_ID]], &row->key))
        return refuse_field(header, fields, SUMMARY_ID, "is not a job and a step, such as 1234-0", problem);
    if (!read_numbers(header, fields, values, problem))
        return false;
    double nodes = values[SUMMARY_NODES];
    if (!(nodes >= 1 && nodes <= DATASET_MAX_LANES && nodes == floor(nodes)))
        return refuse_field(header, fields, SUMMARY_NODES, "is not a number of nodes", problem);
    row->nodes = (unsigned)nodes;
    record_clear(&row->mean);
    set_numbers(&row->mean, values);
    set_texts(header, fields, row);
    /* eacct gives the daemon's measurement of a step without EARL, which has no counters. */
    if (header->at[SUMMARY_CPI] >= 0)
        record_set_number(&row->mean, SLOT_EARL_ENABLED, !isnan(values[SUMMARY_CPI]));
    return true;
}

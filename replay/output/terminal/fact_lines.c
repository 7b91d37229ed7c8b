#include "replay/output/terminal/fact_lines.h"

#include "replay/analysis/summary/summary.h"
#include "replay/output/terminal/fact_phrase.h"

#include <math.h>
#include <string.h>

/*
 * The screen's lines. An item shows if its key is there. In a pattern "{}" stands for the value, "{Wh}" for
 * it in watt-hours, "{l}" for the key's brief label and "{s}" for a plural's ending. A pattern that starts
 * with a blank goes on from the item before it, and shows only with that.
 */
static const struct item {
    const char *label; /* starts a line */
    const char *pattern;
    enum key key;
    bool unless_zero;
} items[] = {
    {"Nodes", "{}", KEY_NODES, false},
    {NULL, " ({})", KEY_NODE_LIST, false},
    {NULL, "{} rank{s}", KEY_RANKS, true},
    {NULL, "{} GPU{s}", KEY_GPUS, true},
    {NULL, "switches: {}", KEY_TOPOLOGY_SWITCHES, false},
    {NULL, "{l} {} hop{s}", KEY_TOPOLOGY_DIAMETER_HOPS, false},
    {"Energy", "{}", KEY_ENERGY_J, false},
    {NULL, " ({Wh})", KEY_ENERGY_J, false},
    {NULL, "{l} {}", KEY_ENERGY_COVERAGE, true},
    {NULL, "{l} {}", KEY_GAP_S, true},
    {NULL, "{l} {}", KEY_INTERPOLATED_S, true},
    {"", "{l} {}", KEY_ENERGY_NODE_J, false},
    {NULL, "{l} {}", KEY_ENERGY_PACKAGE_J, false},
    {NULL, "{l} {}", KEY_ENERGY_DRAM_J, false},
    {NULL, "{l} {}", KEY_ENERGY_GPU_J, false},
    {"", "{}", KEY_ENERGY_METHOD, false},
    {"Power", "{l} {}", KEY_POWER_MEAN_W, false},
    {NULL, "{l} {}", KEY_POWER_PEAK_W, false},
    {"Per node", "{l} {}", KEY_NODE_POWER_MEAN_W, false},
    {NULL, "{l} {}", KEY_NODE_POWER_PEAK_W, false},
    {"Efficiency", "{} {l}", KEY_GFLOPS_PER_WATT, false},
    {NULL, "CPI {}", KEY_CPI_MEAN, true},
    {"Policy", "{}", KEY_POLICY, false},
    {NULL, "EAR estimates {} {l}", KEY_EST_ENERGY_SAVING_PCT, false},
    {NULL, "{} {l}", KEY_EST_POWER_SAVING_PCT, false},
    {NULL, "{} {l}", KEY_EST_TIME_PENALTY_PCT, false},
    {"Phases", "{l} {}", KEY_PHASE_COMPUTE_FRAC, true},
    {NULL, "{l} {}", KEY_PHASE_CPU_GPU_FRAC, true},
    {NULL, "{l} {}", KEY_PHASE_MPI_FRAC, true},
    {NULL, "{l} {}", KEY_PHASE_IO_FRAC, true},
    {NULL, "{l} {}", KEY_PHASE_BUSY_WAITING_FRAC, true},
    {"System", "{} node{s} reporting", KEY_SYSTEM_NODES, false},
    {NULL, "{}", KEY_SYSTEM_ENERGY_NODE_J, false},
    {NULL, "{} per node", KEY_SYSTEM_DC_POWER_MEAN, false},
    {NULL, " (peak {})", KEY_SYSTEM_DC_POWER_MAX, false},
    {NULL, "{}", KEY_SYSTEM_TEMPERATURE_MEAN, false},
    {NULL, " (hottest {})", KEY_SYSTEM_TEMPERATURE_MAX, false},
    {NULL, "{l} {}", KEY_SYSTEM_CLUSTER_POWER_W, false},
    {"Health", "{} daemon error{s}", KEY_SYSTEM_HEALTH_EVENTS, false},
    {NULL, " on {}", KEY_SYSTEM_HEALTH_NODES, false},
    {NULL, "{} power-cap event{s}", KEY_SYSTEM_POWERCAP_EVENTS, false},
    {NULL, "{l} {}", KEY_SYSTEM_POWERCAP_MIN_W, false},
    {"Concurrent", "{} job{s}", KEY_SYSTEM_CONCURRENT_JOBS, false},
    {NULL, " on {} node{s}", KEY_SYSTEM_CONCURRENT_NODES, true},
    {NULL, "{} node-hours", KEY_SYSTEM_CONCURRENT_NODE_HOURS, true},
    {NULL, "{} job{s} on the same nodes", KEY_SYSTEM_SHARING_JOBS, true},
    {NULL, "as far as the {} show", KEY_SYSTEM_SOURCE, false},
    {"File system", "{}", KEY_FS_NAME, false},
    {NULL, "read {}", KEY_FS_AVE_BYTES_READ_PER_SEC, false},
    {NULL, "wrote {}", KEY_FS_AVE_BYTES_WRITTEN_PER_SEC, false},
    {NULL, "data servers {} CPU", KEY_FS_AVE_OSS_CPU, false},
    {NULL, "coverage {}", KEY_FS_COVERAGE, false},
    {"", "OSTs {} full", KEY_FSHEALTH_OST_AVG_FULL_PCT, false},
    {NULL, "the fullest {}", KEY_FSHEALTH_OST_MOST_FULL_PCT, false},
    {NULL, " ({})", KEY_FSHEALTH_OST_MOST_FULL_NAME, false},
    {NULL, "{} degraded", KEY_FSHEALTH_OST_DEGRADED_COUNT, true},
    {NULL, "{} overloaded server{s}", KEY_FSHEALTH_OST_OVERLOADED_OSS_COUNT, false},
    {"Darshan", "{}", KEY_DARSHAN_APP, false},
    {"", "read {}", KEY_DARSHAN_BIGGEST_READ_FS_BYTES, true},
    {NULL, " from {}", KEY_DARSHAN_BIGGEST_READ_FS, false},
    {NULL, " ({} in all)", KEY_DARSHAN_BIGGEST_READ_API_BYTES, true},
    {NULL, "wrote {}", KEY_DARSHAN_BIGGEST_WRITE_FS_BYTES, true},
    {NULL, " to {}", KEY_DARSHAN_BIGGEST_WRITE_FS, false},
    {NULL, " ({} in all)", KEY_DARSHAN_BIGGEST_WRITE_API_BYTES, true},
    {NULL, "{} in POSIX I/O", KEY_DARSHAN_IO_TIME, false},
    {NULL, " at {}", KEY_DARSHAN_AGG_PERF_BY_SLOWEST_POSIX, false},
};

static void end_line(const struct text_lines *lines, const char *label, struct buffer *line)
{
    if (line->size > 0)
        text_lines_say(lines, label, TONE_PLAIN, "%s", line->data);
    line->size = 0;
}

static void put_cross_check(const struct text_lines *lines, const struct facts *facts)
{
    struct buffer line = {0};
    const struct fact *disagree = facts_find(facts, KEY_ENERGIES_DISAGREE);
    for (const struct energy_source *source = energy_sources; disagree && source->energy_key; source++)
        if (facts_find(facts, source->energy_key))
            buffer_format(&line, "%s%s %s (%s covered)", line.size ? ", " : "", key_brief(source->energy_key),
                          fact_phrase(facts, source->energy_key).text,
                          fact_phrase(facts, source->coverage_key).text);
    if (line.size > 0)
        text_lines_say(lines, "Check", disagree->integer ? TONE_BAD : TONE_PLAIN, "%s%s", line.data,
                       disagree->integer ? ": these disagree" : "");
    free(line.data);
}

static void put_item(struct buffer *line, const struct item *item, const struct fact *fact,
                     const struct facts *facts)
{
    buffer_put(line, line->size > 0 && *item->pattern != ' ' ? ", " : "");
    for (const char *at = item->pattern; *at; at = *at == '{' ? strchr(at, '}') + 1 : at + 1) {
        if (*at != '{')
            buffer_append(line, at, 1);
        else if (at[1] == 'l')
            buffer_put(line, key_brief(item->key));
        else if (at[1] == 's')
            buffer_put(line, fact->number == 1 ? "" : "s");
        else if (at[1] == 'W')
            buffer_put(line, figure_phrase(fact->number / 3600, "Wh").text);
        else if (fact->text)
            buffer_format(line, "%.200s%s", fact->text, strlen(fact->text) > 200 ? "..." : "");
        else
            buffer_put(line, fact_phrase(facts, item->key).text);
    }
}

/* The bytes of all file systems are worth giving only where the main one does not have them all. */
static bool repeats_other_item(const struct facts *facts, enum key key)
{
    if (key != KEY_DARSHAN_BIGGEST_READ_API_BYTES && key != KEY_DARSHAN_BIGGEST_WRITE_API_BYTES)
        return false;
    enum key part = key == KEY_DARSHAN_BIGGEST_READ_API_BYTES ? KEY_DARSHAN_BIGGEST_READ_FS_BYTES
                                                              : KEY_DARSHAN_BIGGEST_WRITE_FS_BYTES;
    return facts_number(facts, key) <= facts_number(facts, part);
}

void fact_lines_put(const struct text_lines *lines, const struct facts *facts)
{
    struct buffer line = {0};
    const char *label = "";
    bool shown = false;
    for (const struct item *item = items; item < items + COUNT_OF(items); item++) {
        if (item->label) {
            /* A line whose label was not shown passes it on to the line that continues it. */
            const char *next = line.size == 0 && !*item->label ? label : item->label;
            end_line(lines, label, &line);
            label = next;
            if (item->key == KEY_POWER_MEAN_W)
                put_cross_check(lines, facts);
        }
        const struct fact *fact = facts_find(facts, item->key);
        shown = (shown || *item->pattern != ' ') && fact && (fact->text || !isnan(fact->number)) &&
                !(item->unless_zero && fact->number == 0) && !repeats_other_item(facts, item->key);
        if (shown)
            put_item(&line, item, fact, facts);
    }
    end_line(lines, label, &line);
    free(line.data);
}

void fact_lines_put_dated(const struct text_lines *lines, const struct facts *facts)
{
    double start_s = facts_number(facts, KEY_START_TIME);
    char runs[80] = "";
    if (facts_number(facts, KEY_RUNS) > 1)
        snprintf(runs, sizeof runs, " in %.0f runs, without the waits between them",
                 facts_number(facts, KEY_RUNS));
    text_lines_say(lines, key_table[KEY_DURATION_S].label, TONE_PLAIN, "%s%s%s%s",
                   fact_phrase(facts, KEY_DURATION_S).text, runs, start_s > 0 ? ", from " : "",
                   start_s > 0 ? quantity_date(llround(start_s * 1000)).text : "");
    fact_lines_put(lines, facts);
}

void fact_lines_put_carbon(const struct text_lines *lines, const struct facts *facts)
{
    bool has_pue = facts_find(facts, KEY_PUE);
    const char *limit = has_pue ? "" : "; no PUE was given, so cooling is not included";
    const char *currency = facts_text(facts, KEY_CURRENCY);
    if (has_pue)
        text_lines_say(lines, "Facility", TONE_PLAIN, "%s at a PUE of %s",
                       figure_phrase(facts_number(facts, KEY_FACILITY_ENERGY_J) / 3600, "Wh").text,
                       fact_phrase(facts, KEY_PUE).text);
    if (facts_find(facts, KEY_CO2_G))
        text_lines_say(lines, "Carbon", TONE_PLAIN, "%s of CO2 at %s g/kWh%s",
                       fact_phrase(facts, KEY_CO2_G).text, fact_phrase(facts, KEY_CO2_G_PER_KWH).text, limit);
    if (facts_find(facts, KEY_COST))
        text_lines_say(lines, "Cost", TONE_PLAIN, "%s%s%s at %s per kWh%s", fact_phrase(facts, KEY_COST).text,
                       *currency ? " " : "", currency, fact_phrase(facts, KEY_PRICE_PER_KWH).text, limit);
    text_lines_say(lines, "Methods", TONE_FAINT, "%s", facts_text(facts, KEY_METHODS_SENTENCE));
}

void fact_lines_put_selection(const struct text_lines *lines, const struct facts *facts)
{
    if (facts_find(facts, KEY_SELECTION))
        text_lines_say(lines, "Selection", TONE_STRONG, "Only %s. The figures are of this part alone.",
                       facts_text(facts, KEY_SELECTION));
}

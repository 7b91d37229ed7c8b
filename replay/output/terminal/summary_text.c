#include "replay/output/terminal/summary_text.h"

#include "replay/analysis/summary/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_FINDINGS_SHOWN = 12, SPARK_COLUMNS = 80, SPARK_NOTE_COLUMNS = 18 };

/* Coverages this far apart skew a comparison of energies. */
static const double UNEQUAL_COVERAGE = 0.02;

/* Hours and GFLOPS/W are shown without their unit, which the text around them gives. */
static struct phrase show(double value, const char *unit)
{
    struct phrase phrase = {"-"};
    if (!isfinite(value))
        return phrase;
    if (strcmp(unit, "s") == 0)
        return quantity_duration(llround(fmin(value, 1e12) * 1000));
    if (strcmp(unit, "frac") == 0 || strcmp(unit, "%") == 0) {
        double percent = round(value * (*unit == 'f' ? 1000 : 10)) / 10;
        snprintf(phrase.text, sizeof phrase.text, "%.4g%%", percent);
    } else if (strcmp(unit, "J s") == 0) {
        snprintf(phrase.text, sizeof phrase.text, "%.32s s", quantity_si(value, "J").text);
    } else {
        phrase = quantity_si(value, strcmp(unit, "h") == 0 || strcmp(unit, "GFLOPS/W") == 0 ? "" : unit);
    }
    return phrase;
}

/* A count has all its digits, and node seconds are a share of the row's node-hours. */
static struct phrase show_fact(const struct facts *facts, enum key key)
{
    const struct key_info *info = &key_table[key];
    double value = facts_number(facts, key);
    if (strcmp(info->unit, "node s") == 0)
        return show(value / 3600 / facts_number(facts, KEY_NODE_HOURS), "frac");
    struct phrase phrase = show(value, info->unit);
    if (info->type == FACT_INTEGER && !*info->unit)
        snprintf(phrase.text, sizeof phrase.text, "%.0f", value);
    return phrase;
}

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
                          show_fact(facts, source->energy_key).text,
                          show_fact(facts, source->coverage_key).text);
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
            buffer_put(line, show(fact->number / 3600, "Wh").text);
        else if (fact->text)
            buffer_format(line, "%.200s%s", fact->text, strlen(fact->text) > 200 ? "..." : "");
        else
            buffer_put(line, show_fact(facts, item->key).text);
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

static void put_items(const struct text_lines *lines, const struct facts *facts)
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

static void put_facts(const struct text_lines *lines, const struct facts *facts)
{
    double start_s = facts_number(facts, KEY_START_TIME);
    text_lines_say(lines, key_table[KEY_DURATION_S].label, TONE_PLAIN, "%s%s%s",
                   show_fact(facts, KEY_DURATION_S).text, start_s > 0 ? ", from " : "",
                   start_s > 0 ? quantity_date(llround(start_s * 1000)).text : "");
    put_items(lines, facts);
}

/* The Darshan logs of all steps but `shown`. */
static void put_logs(const struct text_lines *lines, const struct summary *summary,
                     const struct step_summary *shown)
{
    for (const struct step_summary *step = summary->steps; step < summary->steps + summary->job->step_count;
         step++) {
        if (step->logs.count == 0 || step == shown)
            continue;
        text_lines_say(lines, NULL, TONE_STRONG, "I/O of job %" PRIu64 ", step %s", summary->job->id,
                       step_name(step->step->id).text);
        for (size_t i = 0; i < step->logs.count; i++)
            put_items(lines, step->logs.items[i]);
        fputc('\n', lines->stream);
    }
}

static void put_trend(const struct text_lines *lines, const struct step_summary *step, enum trend trend,
                      const char *label, unsigned slot)
{
    double levels[SPARK_COLUMNS];
    size_t columns = MIN_OF(lines->width - TEXT_LINES_MARGIN - SPARK_NOTE_COLUMNS, (size_t)SPARK_COLUMNS);
    double highest = NAN;
    for (size_t column = 0; column < columns; column++) {
        size_t first = column * step->trend_length / columns;
        size_t end = MAX_OF(first + 1, (column + 1) * step->trend_length / columns);
        double sum = 0;
        double count = 0;
        for (size_t bin = first; bin < end; bin++) {
            sum += isnan(step->trends[bin][trend]) ? 0 : step->trends[bin][trend];
            count += !isnan(step->trends[bin][trend]);
        }
        levels[column] = sum / count;
        highest = fmax(highest, levels[column]);
    }
    if (!(highest > 0))
        return;
    /* From zero, so that noise does not look like change. */
    for (size_t column = 0; column < columns; column++)
        levels[column] /= highest;
    text_lines_put(lines, TONE_STRONG, TEXT_LINES_MARGIN, label);
    text_lines_sparkline(lines, levels, columns);
    /* The scale, not the peak: a mark is a mean over nodes and time. */
    fputs("  ", lines->stream);
    text_lines_sparkline(lines, &(double){1}, 1);
    fprintf(lines->stream, " = %s\n", show(highest, catalogue_at(slot)->unit).text);
}

static void put_step(const struct text_lines *lines, const struct step_summary *step)
{
    static const struct {
        enum trend trend;
        enum slot slot;
        const char *label;
    } trends[] = {
        {TREND_POWER, SLOT_DC_POWER, "Power/node"}, {TREND_FREQUENCY, SLOT_AVG_CPUFREQ, "CPU clock"},
        {TREND_GFLOPS, SLOT_GFLOPS, "CPU rate"},    {TREND_GBS, SLOT_GBS, "Memory"},
        {TREND_MPI, SLOT_PERC_MPI, "In MPI"},       {TREND_IO, SLOT_IO_MBS, "I/O"},
        {TREND_GPU_UTIL, SLOT_GPU_UTIL, "GPU use"}};
    const struct group *group = &step->step->group;
    text_lines_say(lines, NULL, TONE_STRONG, "Job %" PRIu64 ", step %s%s%s%s%s", step->step->job->id,
                   step_name(step->step->id).text, *group->name ? ": " : "", group->name,
                   *group->user ? ", by " : "", group->user);
    put_facts(lines, &step->facts);
    for (size_t i = 0; i < step->logs.count; i++)
        put_items(lines, step->logs.items[i]);
    for (size_t i = 0; i < COUNT_OF(trends) && step->trend_length > 2; i++)
        put_trend(lines, step, trends[i].trend, trends[i].label, trends[i].slot);
    if (facts_number(&step->facts, KEY_TOO_SHORT_TO_JUDGE) > 0)
        text_lines_say(
            lines, "Note", TONE_PLAIN,
            "This step is too short to judge: only unused GPUs and faults in the records are reported.");
    else if (group->loop_count == 0 || lane_is_whole_node(group->lanes[0]))
        text_lines_say(lines, "Note", TONE_PLAIN, "Without EARL's loop records, many faults cannot be seen.");
    fputc('\n', lines->stream);
}

static void put_findings(const struct text_lines *lines, const struct summary *summary)
{
    const struct findings *findings = &summary->findings;
    text_lines_say(lines, NULL, findings->count ? TONE_STRONG : TONE_GOOD, "%s",
                   findings->count ? "Findings, costliest first" : "No findings.");
    for (size_t i = 0; i < MIN_OF(findings->count, (size_t)MOST_FINDINGS_SHOWN); i++) {
        const struct finding *finding = &findings->items[i];
        bool several = summary->job->step_count > 1;
        text_lines_say(lines, finding->energy_j > 0 ? show(finding->energy_j, "J").text : "unpriced",
                       TONE_BAD, "%s [%s]%s%s", finding->title, finding->code, several ? " in step " : "",
                       several ? step_name(finding->step).text : "");
        text_lines_say(lines, "", TONE_PLAIN, "%s", finding->text);
        if (finding->energy_j > 0)
            text_lines_say(lines, "", TONE_FAINT, "Priced as %s.", finding->method);
        text_lines_say(lines, "", TONE_GOOD, "%s", finding->advice);
    }
    if (findings->count > MOST_FINDINGS_SHOWN)
        text_lines_say(lines, "", TONE_PLAIN, "and %zu more, which --json lists",
                       findings->count - MOST_FINDINGS_SHOWN);
}

void summary_text_list(const struct text_lines *lines, const struct summary *summary, bool first)
{
    if (first)
        text_lines_say(lines, NULL, TONE_STRONG, "%-16s %-12s %5s %12s %8s %8s  %s", "JOB.STEP", "NAME",
                       "NODES", "DURATION", "ENERGY", "GFLOPS/W", "FINDINGS");
    for (const struct step_summary *step = summary->steps; step < summary->steps + summary->job->step_count;
         step++) {
        char *id = text_format("%" PRIu64 ".%s ", summary->job->id, step_name(step->step->id).text);
        char *name = text_format("%.12s", step->step->group.name);
        text_lines_put(lines, TONE_PLAIN, 17, id);
        text_lines_put(lines, TONE_PLAIN, 12, name);
        fprintf(lines->stream, " %5zu %12s %8s %8s ", step->step->group.node_count,
                show_fact(&step->facts, KEY_DURATION_S).text, show_fact(&step->facts, KEY_ENERGY_J).text,
                show_fact(&step->facts, KEY_GFLOPS_PER_WATT).text);
        for (size_t i = 0; i < summary->findings.count; i++)
            if (summary->findings.items[i].step == step->step->id)
                fprintf(lines->stream, " %s", summary->findings.items[i].code);
        fputs(facts_number(&step->facts, KEY_TOO_SHORT_TO_JUDGE) > 0 ? " (too short to judge)\n" : "\n",
              lines->stream);
        free(id);
        free(name);
    }
}

void summary_text_job(const struct text_lines *lines, const struct summary *summary)
{
    const struct job *job = summary->job;
    const struct facts *facts = &summary->facts;
    const struct step_summary *dearest = summary->steps;
    for (size_t i = 1; i < job->step_count; i++)
        if (!(facts_number(&summary->steps[i].facts, KEY_ENERGY_J) <=
              facts_number(&dearest->facts, KEY_ENERGY_J)))
            dearest = facts_number(&summary->steps[i].facts, KEY_ENERGY_J) > 0 ? &summary->steps[i] : dearest;
    if (job->step_count > 1) {
        text_lines_say(lines, NULL, TONE_STRONG,
                       "Job %" PRIu64 ": %zu steps on %zu node%s, %s, %s (coverage %s)", job->id,
                       job->step_count, job->group.node_count, text_plural(job->group.node_count),
                       show_fact(facts, KEY_DURATION_S).text, show_fact(facts, KEY_ENERGY_J).text,
                       show_fact(facts, KEY_ENERGY_COVERAGE).text);
        if (facts_number(facts, KEY_STEPS_OVERLAP) > 0)
            text_lines_say(lines, NULL, TONE_PLAIN,
                           "Steps overlap on a node, so their energies do not add up; this total counts each "
                           "joule once.");
        summary_text_list(lines, summary, true);
        text_lines_say(lines, NULL, TONE_FAINT,
                       "The step with the most energy follows; -s STEP shows another.");
        fputc('\n', lines->stream);
    }
    put_step(lines, dearest);
    put_logs(lines, summary, dearest);
    put_findings(lines, summary);
}

void summary_text_facts(const struct text_lines *lines, const struct facts *facts)
{
    const struct fact *job = facts_find(facts, KEY_JOB_ID);
    if (job)
        text_lines_say(lines, NULL, TONE_STRONG, "Job %" PRId64 ", as Darshan logged it", job->integer);
    else
        text_lines_say(lines, NULL, TONE_STRONG, "The system");
    put_facts(lines, facts);
}

static void put_pair(const struct text_lines *lines, enum tone tone, const char *label, const char *first,
                     const char *second)
{
    text_lines_put(lines, TONE_STRONG, 21, label);
    text_lines_put(lines, tone, 16, first);
    fputc(' ', lines->stream);
    text_lines_put(lines, tone, 16, second);
}

static void put_caveats(const struct text_lines *lines, const struct summary *run)
{
    for (size_t i = 0; i < run->findings.count && i < MOST_FINDINGS_SHOWN; i++)
        text_lines_say(lines, i == 0 ? job_label(run->job).text : "", TONE_PLAIN, "[%s] %s",
                       run->findings.items[i].code, run->findings.items[i].text);
}

static void put_differences(const struct text_lines *lines, const struct summary *first,
                            const struct summary *second)
{
    put_pair(lines, TONE_STRONG, "Job", job_label(first->job).text, job_label(second->job).text);
    text_lines_say(lines, NULL, TONE_STRONG, "Difference");
    put_pair(lines, TONE_PLAIN, key_brief(KEY_POLICY), first->job->group.policy, second->job->group.policy);
    fputc('\n', lines->stream);
    put_pair(lines, TONE_PLAIN, key_table[KEY_ENERGY_COVERAGE].label,
             show_fact(&first->facts, KEY_ENERGY_COVERAGE).text,
             show_fact(&second->facts, KEY_ENERGY_COVERAGE).text);
    fputc('\n', lines->stream);
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = comparison_figure(first, figure->key);
        double after = comparison_figure(second, figure->key);
        if (isnan(before) && isnan(after))
            continue;
        const char *unit = key_table[figure->key].unit;
        bool is_part = figure->key >= KEY_ENERGY_NODE_J && figure->key <= KEY_ENERGY_GPU_J;
        char *label = is_part ? text_format("  %s", key_brief(figure->key))
                              : text_copy(figure->label ? figure->label : key_table[figure->key].label);
        put_pair(lines, TONE_PLAIN, label, show(before, unit).text, show(after, unit).text);
        free(label);
        double change = (after - before) / before;
        double gain = change * figure->better;
        if (!isfinite(change) || fabs(change) < 0.0005)
            fputs(isfinite(change) ? "none\n" : "-\n", lines->stream);
        else if (strcmp(unit, "%") == 0)
            fprintf(lines->stream, "%+.1f points\n", after - before);
        else
            text_lines_say(lines, NULL,
                           gain > 0.005    ? TONE_GOOD
                           : gain < -0.005 ? TONE_BAD
                                           : TONE_PLAIN,
                           "%+.1f%% (%c%s)", 100 * change, change > 0 ? '+' : '-',
                           show(fabs(after - before), unit).text);
    }
}

void summary_text_comparison(const struct text_lines *lines, const struct summary *first,
                             const struct summary *second)
{
    put_differences(lines, first, second);
    fputc('\n', lines->stream);
    put_logs(lines, first, NULL);
    put_logs(lines, second, NULL);
    if (fabs(facts_number(&first->facts, KEY_ENERGY_COVERAGE) -
             facts_number(&second->facts, KEY_ENERGY_COVERAGE)) > UNEQUAL_COVERAGE)
        text_lines_say(lines, "Note", TONE_BAD,
                       "The coverages differ: the run with less lacks more of its energy.");
    const char *methods[] = {facts_text(&first->facts, KEY_ENERGY_METHOD),
                             facts_text(&second->facts, KEY_ENERGY_METHOD)};
    if (strcmp(methods[0], methods[1]) != 0)
        text_lines_say(lines, "Note", TONE_BAD, "The energies rest on different data: '%s' against '%s'.",
                       methods[0], methods[1]);
    put_caveats(lines, first);
    put_caveats(lines, second);
}

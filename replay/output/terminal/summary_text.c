#include "replay/output/terminal/summary_text.h"

#include "replay/analysis/summary/comparison.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_FINDINGS_SHOWN = 12, SPARK_COLUMNS = 80, SPARK_NOTE_COLUMNS = 18 };

/* Coverages this far apart skew a comparison of energies. */
static const double UNEQUAL_COVERAGE = 0.02;

/* Units of our own: "s" is a duration, "frac" a share, "text" a text, and "n" a plain count. */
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
    } else if (strcmp(unit, "n") == 0) {
        snprintf(phrase.text, sizeof phrase.text, "%.0f", value);
    } else if (strcmp(unit, "J s") == 0) {
        snprintf(phrase.text, sizeof phrase.text, "%.32s s", quantity_si(value, "J").text);
    } else {
        phrase = quantity_si(value, unit);
    }
    return phrase;
}

/*
 * The screen's lines. An item shows if its key is there. "{}" stands for the value and "{s}" for a plural's
 * ending. A pattern that starts with a blank goes on from the item before it, and shows only with that.
 */
static const struct item {
    const char *label; /* starts a line */
    const char *key, *unit, *pattern;
    bool unless_zero;
} items[] = {
    {"Nodes", "nodes", "n", "{}", false},
    {NULL, "node_list", "text", " ({})", false},
    {NULL, "gpus", "n", "{} GPU{s}", true},
    {NULL, "topology_switches", "n", "switches: {}", false},
    {NULL, "topology_diameter_hops", "n", "diameter {} hop{s}", false},
    {"Energy", "energy_j", "J", "{}", false},
    {NULL, "energy_j", "Wh", " ({})", false},
    {NULL, "energy_coverage", "frac", "coverage {}", true},
    {NULL, "gap_s", "node s", "gaps {}", true},
    {NULL, "interpolated_s", "node s", "interpolated {}", true},
    {"", "energy_node_j", "J", "node {}", false},
    {NULL, "energy_package_j", "J", "package {}", false},
    {NULL, "energy_dram_j", "J", "DRAM {}", false},
    {NULL, "energy_gpu_j", "J", "GPU {}", false},
    {"", "energy_method", "text", "{}", false},
    {"Power", "power_mean_w", "W", "mean {}", false},
    {NULL, "power_peak_w", "W", "peak {}", false},
    {"Per node", "node_power_mean_w", "W", "mean {}", false},
    {NULL, "node_power_peak_w", "W", "peak {}", false},
    {"Efficiency", "gflops_per_watt", "", "{} GFLOPS per watt", false},
    {NULL, "cpi_mean", "", "CPI {}", true},
    {"Policy", "policy", "text", "{}", false},
    {NULL, "est_energy_saving_pct", "%", "EAR estimates {} energy saved", false},
    {NULL, "est_power_saving_pct", "%", "{} power saved", false},
    {NULL, "est_time_penalty_pct", "%", "{} time penalty", false},
    {"Phases", "phase_compute_frac", "frac", "compute {}", true},
    {NULL, "phase_cpu_gpu_frac", "frac", "CPU and GPU {}", true},
    {NULL, "phase_mpi_frac", "frac", "MPI {}", true},
    {NULL, "phase_io_frac", "frac", "I/O {}", true},
    {NULL, "phase_busy_waiting_frac", "frac", "busy waiting {}", true},
    {"System", "system_nodes", "n", "{} node{s} reporting", false},
    {NULL, "system_energy_node_j", "J", "{}", false},
    {NULL, "system_dc_power_mean", "W", "{} per node", false},
    {NULL, "system_dc_power_max", "W", " (peak {})", false},
    {NULL, "system_temperature_mean", "°C", "{}", false},
    {NULL, "system_temperature_max", "°C", " (hottest {})", false},
    {NULL, "system_cluster_power_w", "W", "whole cluster {}", false},
    {"Health", "system_health_events", "n", "{} daemon error{s}", false},
    {NULL, "system_health_nodes", "text", " on {}", false},
    {NULL, "system_powercap_events", "n", "{} power-cap event{s}", false},
    {NULL, "system_powercap_min_w", "W", "lowest cap {}", false},
    {"Concurrent", "system_concurrent_jobs", "n", "{} job{s}", false},
    {NULL, "system_concurrent_nodes", "n", " on {} node{s}", true},
    {NULL, "system_concurrent_node_hours", "", "{} node-hours", true},
    {NULL, "system_sharing_jobs", "n", "{} job{s} on the same nodes", true},
    {"Darshan", "darshan_app", "text", "{}", false},
    {"", "darshan_biggest_read_api_bytes", "B", "read {}", true},
    {NULL, "darshan_biggest_read_fs", "text", " from {}", false},
    {NULL, "darshan_biggest_write_api_bytes", "B", "wrote {}", true},
    {NULL, "darshan_biggest_write_fs", "text", " to {}", false},
    {NULL, "darshan_io_time", "s", "{} in POSIX I/O", false},
    {NULL, "darshan_agg_perf_by_slowest_posix", "MiB/s", " at {}", false},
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
    const struct fact *disagree = facts_find(facts, "energies_disagree");
    for (const struct energy_source *source = energy_sources; disagree && source->label; source++)
        if (facts_find(facts, source->energy_key))
            buffer_format(&line, "%s%s %s (%s covered)", line.size ? ", " : "", source->label,
                          show(facts_number(facts, source->energy_key), "J").text,
                          show(facts_number(facts, source->coverage_key), "frac").text);
    if (line.size > 0)
        text_lines_say(lines, "Check", disagree->integer ? TONE_BAD : TONE_PLAIN, "%s%s", line.data,
                       disagree->integer ? ": these disagree" : "");
    free(line.data);
}

static void put_item(struct buffer *line, const struct item *item, const struct fact *fact,
                     const struct facts *facts)
{
    struct phrase number = show(fact->number, item->unit);
    if (strcmp(item->unit, "Wh") == 0)
        number = show(fact->number / 3600, "Wh");
    if (strcmp(item->unit, "node s") == 0)
        number = show(fact->number / 3600 / facts_number(facts, "node_hours"), "frac");
    const char *mark = strstr(item->pattern, "{}");
    const char *plural = strstr(mark, "{s}");
    buffer_format(line, "%s%.*s%.200s%s", line->size > 0 && *item->pattern != ' ' ? ", " : "",
                  (int)(mark - item->pattern), item->pattern, fact->text ? fact->text : number.text,
                  fact->text && strlen(fact->text) > 200 ? "..." : "");
    mark += strlen("{}");
    if (plural)
        buffer_format(line, "%.*s%s", (int)(plural - mark), mark, fact->number == 1 ? "" : "s");
    buffer_put(line, plural ? plural + strlen("{s}") : mark);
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
            if (strcmp(item->label, "Power") == 0)
                put_cross_check(lines, facts);
        }
        const struct fact *fact = facts_find(facts, item->key);
        shown = (shown || *item->pattern != ' ') && fact && (fact->text || !isnan(fact->number)) &&
                !(item->unless_zero && fact->number == 0);
        if (shown)
            put_item(&line, item, fact, facts);
    }
    end_line(lines, label, &line);
    free(line.data);
}

static void put_facts(const struct text_lines *lines, const struct facts *facts)
{
    double start_s = facts_number(facts, "start_time");
    text_lines_say(lines, "Duration", TONE_PLAIN, "%s%s%s", show(facts_number(facts, "duration_s"), "s").text,
                   start_s > 0 ? ", from " : "",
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
                      const char *label, const char *unit)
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
    fprintf(lines->stream, " = %s\n", show(highest, unit).text);
}

static void put_step(const struct text_lines *lines, const struct step_summary *step)
{
    static const struct {
        enum trend trend;
        const char *label, *unit;
    } trends[] = {{TREND_POWER, "Power/node", "W"},     {TREND_FREQUENCY, "CPU clock", "kHz"},
                  {TREND_GFLOPS, "CPU rate", "GFLOPS"}, {TREND_GBS, "Memory", "GB/s"},
                  {TREND_MPI, "In MPI", "%"},           {TREND_IO, "I/O", "MB/s"},
                  {TREND_GPU_UTIL, "GPU use", "%"}};
    const struct group *group = &step->step->group;
    text_lines_say(lines, NULL, TONE_STRONG, "Job %" PRIu64 ", step %s%s%s%s%s", step->step->job->id,
                   step_name(step->step->id).text, *group->name ? ": " : "", group->name,
                   *group->user ? ", by " : "", group->user);
    put_facts(lines, &step->facts);
    for (size_t i = 0; i < step->logs.count; i++)
        put_items(lines, step->logs.items[i]);
    for (size_t i = 0; i < COUNT_OF(trends) && step->trend_length > 2; i++)
        put_trend(lines, step, trends[i].trend, trends[i].label, trends[i].unit);
    if (facts_number(&step->facts, "too_short_to_judge") > 0)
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
                show(facts_number(&step->facts, "duration_s"), "s").text,
                show(facts_number(&step->facts, "energy_j"), "J").text,
                show(facts_number(&step->facts, "gflops_per_watt"), "").text);
        for (size_t i = 0; i < summary->findings.count; i++)
            if (summary->findings.items[i].step == step->step->id)
                fprintf(lines->stream, " %s", summary->findings.items[i].code);
        fputs(facts_number(&step->facts, "too_short_to_judge") > 0 ? " (too short to judge)\n" : "\n",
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
        if (!(facts_number(&summary->steps[i].facts, "energy_j") <=
              facts_number(&dearest->facts, "energy_j")))
            dearest = facts_number(&summary->steps[i].facts, "energy_j") > 0 ? &summary->steps[i] : dearest;
    if (job->step_count > 1) {
        text_lines_say(lines, NULL, TONE_STRONG,
                       "Job %" PRIu64 ": %zu steps on %zu node%s, %s, %s (coverage %s)", job->id,
                       job->step_count, job->group.node_count, text_plural(job->group.node_count),
                       show(facts_number(facts, "duration_s"), "s").text,
                       show(facts_number(facts, "energy_j"), "J").text,
                       show(facts_number(facts, "energy_coverage"), "frac").text);
        if (facts_number(facts, "steps_overlap") > 0)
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
    const struct fact *job = facts_find(facts, "job_id");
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
    put_pair(lines, TONE_PLAIN, "Policy", first->job->group.policy, second->job->group.policy);
    fputc('\n', lines->stream);
    put_pair(lines, TONE_PLAIN, "Coverage", show(facts_number(&first->facts, "energy_coverage"), "frac").text,
             show(facts_number(&second->facts, "energy_coverage"), "frac").text);
    fputc('\n', lines->stream);
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = comparison_figure(first, figure->key);
        double after = comparison_figure(second, figure->key);
        if (isnan(before) && isnan(after))
            continue;
        put_pair(lines, TONE_PLAIN, figure->label, show(before, figure->unit).text,
                 show(after, figure->unit).text);
        double change = (after - before) / before;
        double gain = change * figure->better;
        if (!isfinite(change) || fabs(change) < 0.0005)
            fputs(isfinite(change) ? "none\n" : "-\n", lines->stream);
        else if (strcmp(figure->unit, "%") == 0)
            fprintf(lines->stream, "%+.1f points\n", after - before);
        else
            text_lines_say(lines, NULL,
                           gain > 0.005    ? TONE_GOOD
                           : gain < -0.005 ? TONE_BAD
                                           : TONE_PLAIN,
                           "%+.1f%% (%c%s)", 100 * change, change > 0 ? '+' : '-',
                           show(fabs(after - before), figure->unit).text);
    }
}

void summary_text_comparison(const struct text_lines *lines, const struct summary *first,
                             const struct summary *second)
{
    put_differences(lines, first, second);
    fputc('\n', lines->stream);
    put_logs(lines, first, NULL);
    put_logs(lines, second, NULL);
    if (fabs(facts_number(&first->facts, "energy_coverage") -
             facts_number(&second->facts, "energy_coverage")) > UNEQUAL_COVERAGE)
        text_lines_say(lines, "Note", TONE_BAD,
                       "The coverages differ: the run with less lacks more of its energy.");
    const char *methods[] = {facts_text(&first->facts, "energy_method"),
                             facts_text(&second->facts, "energy_method")};
    if (strcmp(methods[0], methods[1]) != 0)
        text_lines_say(lines, "Note", TONE_BAD, "The energies rest on different data: '%s' against '%s'.",
                       methods[0], methods[1]);
    put_caveats(lines, first);
    put_caveats(lines, second);
}

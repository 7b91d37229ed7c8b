#include "replay/output/compare/pair_text.h"

#include "replay/analysis/compare/compared_runs.h"
#include "replay/analysis/compare/run_pair.h"
#include "replay/output/terminal/fact_phrase.h"
#include "replay/output/terminal/summary_text.h"

#include <math.h>
#include <string.h>

/* Coverages this far apart skew a comparison of energies. */
static const double UNEQUAL_COVERAGE = 0.02;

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
                            const struct summary *second, const struct compared_run runs[2])
{
    /* Shares, estimates, bounds and unfinished runs may differ for reasons that are not the runs'. */
    bool is_measured = true;
    for (unsigned i = 0; i < 2; i++)
        is_measured &= runs[i].quality == QUALITY_MEASURED && !runs[i].set_aside;
    put_pair(lines, TONE_STRONG, "Job", job_label(first->job).text, job_label(second->job).text);
    text_lines_say(lines, NULL, TONE_STRONG, "Difference");
    static const enum key texts[] = {KEY_POLICIES, KEY_ENERGY_QUALITY};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        put_pair(lines, TONE_PLAIN, key_brief(texts[i]), facts_text(&first->facts, texts[i]),
                 facts_text(&second->facts, texts[i]));
        fputc('\n', lines->stream);
    }
    put_pair(lines, TONE_PLAIN, key_table[KEY_ENERGY_COVERAGE].label,
             fact_phrase(&first->facts, KEY_ENERGY_COVERAGE).text,
             fact_phrase(&second->facts, KEY_ENERGY_COVERAGE).text);
    fputc('\n', lines->stream);
    for (const struct compared *figure = compared_figures; figure->key; figure++) {
        double before = run_pair_figure(first, figure->key);
        double after = run_pair_figure(second, figure->key);
        if (isnan(before) && isnan(after))
            continue;
        const char *unit = key_table[figure->key].unit;
        bool is_part = figure->key >= KEY_ENERGY_NODE_J && figure->key <= KEY_ENERGY_GPU_J;
        char *label = is_part ? text_format("  %s", key_brief(figure->key))
                              : text_copy(figure->label ? figure->label : key_table[figure->key].label);
        put_pair(lines, TONE_PLAIN, label, figure_phrase(before, unit).text, figure_phrase(after, unit).text);
        free(label);
        double change = (after - before) / before;
        bool of_energy = *unit == 'J' || figure->key == KEY_GFLOPS_PER_WATT;
        double gain = of_energy && !is_measured ? 0 : change * figure->better;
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
                           figure_phrase(fabs(after - before), unit).text);
    }
}

static void put_quality_note(const struct text_lines *lines, const struct summary *first,
                             const struct summary *second)
{
    const char *methods[] = {facts_text(&first->facts, KEY_ENERGY_METHOD),
                             facts_text(&second->facts, KEY_ENERGY_METHOD)};
    if (!run_pair_is_like(first, second))
        text_lines_say(
            lines, "Note", TONE_BAD,
            "The energies are not of like quality, so their difference does not show which run used less.");
    else if (energy_quality(&first->energy, &first->extent) != QUALITY_MEASURED)
        text_lines_say(
            lines, "Note", TONE_BAD,
            "Neither energy is a measurement of its run alone, so a small difference means little.");
    if (strcmp(methods[0], methods[1]) != 0)
        text_lines_say(lines, "Note", TONE_BAD, "The energies rest on different data: '%s' against '%s'.",
                       methods[0], methods[1]);
}

/* A job's setting is that of its largest step, so it is told only where that is all of it. */
static void put_settings(const struct text_lines *lines, const struct compared_run runs[2])
{
    unsigned varied = run_setting_differences(&runs[0].setting, &runs[1].setting);
    char *labels[] = {run_setting_label(&runs[0].setting, varied),
                      run_setting_label(&runs[1].setting, varied)};
    if (varied && runs[0].has_one_setting && runs[1].has_one_setting)
        text_lines_say(lines, "Settings", TONE_PLAIN, "%s against %s", labels[0], labels[1]);
    for (unsigned i = 0; i < 2; i++) {
        if (runs[i].set_aside)
            text_lines_say(lines, "Note", TONE_BAD, "Job %s is not fit to compare (%s).",
                           job_label(runs[i].job).text, runs[i].set_aside);
        free(labels[i]);
    }
}

void pair_text_write(const struct text_lines *lines, const struct summary *first,
                     const struct summary *second)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct summary *run = i == 0 ? first : second;
        if (facts_find(&run->facts, KEY_SELECTION))
            text_lines_say(lines, "Selection", TONE_STRONG, "Of job %s, only %s.", job_name(run->job).text,
                           facts_text(&run->facts, KEY_SELECTION));
    }
    struct compared_runs runs = {0};
    compared_runs_add(&runs, first);
    compared_runs_add(&runs, second);
    compared_runs_choose(&runs, RUNS_ARE_JOBS);
    put_differences(lines, first, second, runs.items);
    fputc('\n', lines->stream);
    summary_text_logs(lines, first, NULL);
    summary_text_logs(lines, second, NULL);
    if (fabs(facts_number(&first->facts, KEY_ENERGY_COVERAGE) -
             facts_number(&second->facts, KEY_ENERGY_COVERAGE)) > UNEQUAL_COVERAGE)
        text_lines_say(lines, "Note", TONE_BAD,
                       "The coverages differ: the run with less lacks more of its energy.");
    put_quality_note(lines, first, second);
    put_settings(lines, runs.items);
    compared_runs_destroy(&runs);
    put_caveats(lines, first);
    put_caveats(lines, second);
}

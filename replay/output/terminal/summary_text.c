#include "replay/output/terminal/summary_text.h"

#include "replay/analysis/findings/judgement.h"
#include "replay/analysis/summary/job_means.h"
#include "replay/output/terminal/fact_lines.h"
#include "replay/output/terminal/fact_phrase.h"
#include "replay/output/terminal/step_list.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SPARK_COLUMNS = 80, SPARK_NOTE_COLUMNS = 18 };

void summary_text_logs(const struct text_lines *lines, const struct summary *summary,
                       const struct step_summary *shown)
{
    for (const struct step_summary *step = summary->steps; step < summary->steps + summary->job->step_count;
         step++) {
        if (step->logs.count == 0 || step == shown)
            continue;
        text_lines_say(lines, NULL, TONE_STRONG, "I/O of job %" PRIu64 ", step %s", summary->job->id,
                       step_name(step->step->id).text);
        for (size_t i = 0; i < step->logs.count; i++)
            fact_lines_put(lines, step->logs.items[i]);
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
    fprintf(lines->stream, " = %s\n", figure_phrase(highest, catalogue_at(slot)->unit).text);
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
    bool is_workflow = facts_find(&step->facts, KEY_PROGRAMS);
    char *name = is_workflow ? text_format("%s programs", fact_phrase(&step->facts, KEY_PROGRAMS).text)
                             : text_copy(group->name);
    text_lines_say(lines, NULL, TONE_STRONG, "Job %" PRIu64 ", step %s%s%s%s%s", step->step->job->id,
                   step_name(step->step->id).text, *name ? ": " : "", name, *group->user ? ", by " : "",
                   group->user);
    free(name);
    if (step->step->job->step_count == 1)
        fact_lines_put_selection(lines, &step->facts);
    fact_lines_put_dated(lines, &step->facts);
    for (size_t i = 0; i < step->logs.count; i++)
        fact_lines_put(lines, step->logs.items[i]);
    for (size_t i = 0; i < COUNT_OF(trends) && step->trend_length > 2; i++)
        put_trend(lines, step, trends[i].trend, trends[i].label, trends[i].slot);
    if (step->step->job->step_count == 1)
        fact_lines_put_carbon(lines, &step->facts);
    fputc('\n', lines->stream);
}

/* With the judgement and the suggestion for the step that is `shown`. */
static void put_findings(const struct text_lines *lines, const struct summary *summary,
                         const struct step_summary *shown)
{
    const struct findings *findings = &summary->findings;
    const char *judged = facts_text(&summary->facts, KEY_JUDGED);
    bool in_full = strcmp(judged, "fully") == 0;
    if (findings->count > 0)
        text_lines_say(lines, NULL, TONE_STRONG, "Findings, costliest first");
    else if (strcmp(judged, "not") != 0)
        text_lines_say(lines, NULL, TONE_GOOD, "%s", judgement_without_findings(&summary->facts));
    for (size_t i = 0; i < MIN_OF(findings->count, (size_t)MOST_FINDINGS_SHOWN); i++) {
        const struct finding *finding = &findings->items[i];
        bool several = summary->job->step_count > 1;
        text_lines_say(lines, finding->energy_j > 0 ? figure_phrase(finding->energy_j, "J").text : "unpriced",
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
    const char *of_job = facts_text(&summary->facts, KEY_JUDGEMENT);
    const char *of_step = facts_text(&shown->facts, KEY_JUDGEMENT);
    if (!in_full)
        text_lines_say(lines, NULL, TONE_PLAIN, "%s", of_job);
    if (!in_full && strcmp(of_step, of_job) != 0)
        text_lines_say(lines, NULL, TONE_PLAIN, "Step %s. %s", step_name(shown->step->id).text, of_step);
    if (facts_find(&shown->facts, KEY_SUGGESTION))
        text_lines_say(lines, "Suggestion", TONE_PLAIN, "%s", facts_text(&shown->facts, KEY_SUGGESTION));
}

static const struct step_summary *find_costliest(const struct summary *summary)
{
    const struct step_summary *costliest = summary->steps;
    for (const struct step_summary *step = summary->steps; step < summary->steps + summary->job->step_count;
         step++)
        if (step_did_work(step, &summary->facts) &&
            facts_number(&step->facts, KEY_ENERGY_J) > fmax(0, facts_number(&costliest->facts, KEY_ENERGY_J)))
            costliest = step;
    return costliest;
}

static void put_total(const struct text_lines *lines, const struct summary *summary)
{
    const struct job *job = summary->job;
    const struct facts *facts = &summary->facts;
    const char *quality = facts_text(facts, KEY_ENERGY_QUALITY);
    text_lines_say(lines, NULL, TONE_STRONG,
                   "Job %" PRIu64 ": %zu steps on %zu node%s, %s, %s (coverage %s)%s%s", job->id,
                   job->step_count, job->group.node_count, text_plural(job->group.node_count),
                   fact_phrase(facts, KEY_DURATION_S).text, fact_phrase(facts, KEY_ENERGY_J).text,
                   fact_phrase(facts, KEY_ENERGY_COVERAGE).text, *quality ? ", " : "", quality);
    fact_lines_put_selection(lines, facts);
    if (energy_quality(&summary->energy, &summary->extent) != QUALITY_MEASURED)
        text_lines_say(lines, "Quality", TONE_PLAIN, "%s", facts_text(facts, KEY_ENERGY_METHOD));
    if (facts_number(facts, KEY_RUNS) > 1)
        text_lines_say(lines, "Runs", TONE_PLAIN, "%s; the job was requeued, and the waits are not counted",
                       fact_phrase(facts, KEY_RUNS).text);
    if (facts_find(facts, KEY_POWER_MEAN_W))
        text_lines_say(lines, "Power", TONE_PLAIN, "mean %s, peak %s",
                       fact_phrase(facts, KEY_POWER_MEAN_W).text, fact_phrase(facts, KEY_POWER_PEAK_W).text);
    fact_lines_put_carbon(lines, facts);
    fputc('\n', lines->stream);
}

static void put_steps(const struct text_lines *lines, const struct summary *summary,
                      const struct step_summary *shown)
{
    struct step_list list = {.lines = lines};
    step_list_add(&list, summary);
    step_list_put_total(&list, &summary->facts);
    const struct step *last = &summary->job->steps[summary->job->step_count - 1];
    if (facts_number(&summary->facts, KEY_STEPS_OVERLAP) > 0)
        text_lines_say(
            lines, NULL, TONE_PLAIN,
            "Steps overlap on a node. Each has a modelled share of it, and the shares add up to the total.");
    if (step_is_allocation(last->id) && !step_is_allocation(summary->job->steps[0].id))
        text_lines_say(lines, NULL, TONE_FAINT, "The %s step has only the energy that the other steps leave.",
                       step_name(last->id).text);
    text_lines_say(lines, NULL, TONE_FAINT, "Step %s follows in full; -s STEP shows another.",
                   step_name(shown->step->id).text);
    fputc('\n', lines->stream);
}

void summary_text_job(const struct text_lines *lines, const struct summary *summary,
                      const struct totals_text *programs)
{
    const struct step_summary *costliest = find_costliest(summary);
    if (summary->job->step_count > 1) {
        put_total(lines, summary);
        put_steps(lines, summary, costliest);
    }
    put_step(lines, costliest);
    if (programs) {
        totals_text_put(programs, lines);
        text_lines_say(lines, NULL, TONE_FAINT, "--app-id ID shows one program.");
        fputc('\n', lines->stream);
    }
    summary_text_logs(lines, summary, costliest);
    put_findings(lines, summary, costliest);
}

void summary_text_facts(const struct text_lines *lines, const struct facts *facts)
{
    const struct fact *job = facts_find(facts, KEY_JOB_ID);
    if (job)
        text_lines_say(lines, NULL, TONE_STRONG, "Job %" PRId64 ", as Darshan logged it", job->integer);
    else
        text_lines_say(lines, NULL, TONE_STRONG, "The system");
    fact_lines_put_dated(lines, facts);
}

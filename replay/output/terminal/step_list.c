#include "replay/output/terminal/step_list.h"

#include "replay/analysis/summary/job_energy.h"
#include "replay/output/terminal/fact_phrase.h"

#include <inttypes.h>

/* All of a line but its findings. */
static void put_figures(const struct text_lines *lines, enum tone tone, const char *label, const char *name,
                        const struct facts *facts)
{
    char *short_name = text_format("%.12s", name);
    text_lines_put(lines, tone, 16, label);
    fputc(' ', lines->stream);
    text_lines_put(lines, tone, 12, short_name);
    fprintf(lines->stream, " %5s %12s %8s %8s ", fact_phrase(facts, KEY_NODES).text,
            fact_phrase(facts, KEY_DURATION_S).text, fact_phrase(facts, KEY_ENERGY_J).text,
            fact_phrase(facts, KEY_GFLOPS_PER_WATT).text);
    const char *quality = facts_text(facts, KEY_ENERGY_QUALITY);
    if (*quality && strcmp(quality, energy_quality_name(QUALITY_MEASURED)) != 0)
        fprintf(lines->stream, " (%s)", quality);
    free(short_name);
}

static void put_step(const struct text_lines *lines, const struct summary *summary,
                     const struct step_summary *step)
{
    char *id = text_format("%" PRIu64 ".%s", summary->job->id, step_name(step->step->id).text);
    char *programs = text_format("%s programs", fact_phrase(&step->facts, KEY_PROGRAMS).text);
    put_figures(lines, TONE_PLAIN, id,
                facts_find(&step->facts, KEY_PROGRAMS) ? programs : step->step->group.name, &step->facts);
    struct step_findings found = findings_of_step(&summary->findings, step->step->id);
    for (size_t i = 0; i < found.count; i++)
        fprintf(lines->stream, " %s", found.items[i]->code);
    fputs(facts_number(&step->facts, KEY_TOO_SHORT_TO_JUDGE) > 0     ? " (too short to judge)\n"
          : strcmp(facts_text(&step->facts, KEY_JUDGED), "not") == 0 ? " (not judged)\n"
                                                                     : "\n",
          lines->stream);
    free(id);
    free(programs);
}

void step_list_add(struct step_list *list, const struct summary *summary)
{
    if (list->jobs++ == 0)
        text_lines_say(list->lines, NULL, TONE_STRONG, "%-16s %-12s %5s %12s %8s %8s  %s", "JOB.STEP", "NAME",
                       "NODES", "DURATION", "ENERGY", "GFLOPS/W", "FINDINGS");
    for (size_t i = 0; i < summary->job->step_count; i++)
        put_step(list->lines, summary, &summary->steps[i]);
    energy_merge(&list->energy, &summary->energy);
    job_energy_merge_extents(&list->extent, &summary->extent);
    if (job_is_partial(summary->job))
        list->selection = summary->job->selection;
}

void step_list_add_facts(const struct step_list *list, struct facts *total)
{
    facts_add_integer(total, KEY_JOBS, (int64_t)list->jobs);
    if (list->selection)
        facts_add_text(total, KEY_SELECTION, list->selection);
    facts_add_figure(total, KEY_NODE_HOURS, list->extent.node_s / 3600);
    energy_add_facts(&list->energy, &list->extent, total);
}

void step_list_put_total(const struct step_list *list, const struct facts *total)
{
    char *jobs = text_format("%zu job%s", list->jobs, text_plural(list->jobs));
    put_figures(list->lines, TONE_STRONG, "Total", list->jobs > 1 ? jobs : "", total);
    fputc('\n', list->lines->stream);
    free(jobs);
}

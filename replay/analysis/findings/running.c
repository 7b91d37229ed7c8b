#include "replay/analysis/findings/running.h"

static void count_one_less(struct facts *facts)
{
    struct fact *count = &facts->items[facts_find(facts, KEY_FINDING_COUNT) - facts->items];
    count->number = (double)--count->integer;
}

static bool still_reports(const struct group *group, int64_t newest_ms)
{
    for (size_t i = 0; i < group->lane_count; i++)
        if (group->lanes[i]->unfinished && !lane_is_overdue(group->lanes[i], newest_ms))
            return true;
    return false;
}

void findings_drop_running(struct summary *summary)
{
    struct findings *findings = &summary->findings;
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];
        const struct step *step = job_step_of(summary->job, finding->places.items[0].lane);
        if (strcmp(finding->code, "unfinished") != 0 ||
            !still_reports(&step->group, summary->job->group.to_ms)) {
            findings->items[kept++] = *finding;
            continue;
        }
        count_one_less(&summary->steps[step - summary->job->steps].facts);
        count_one_less(&summary->facts);
        finding_destroy(finding);
    }
    findings->count = kept;
    findings_rank(findings);
}

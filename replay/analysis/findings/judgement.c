#include "replay/analysis/findings/judgement.h"

#include "replay/base/quantity.h"

#include <math.h>
#include <string.h>

static const char *const reasons[LIMIT_COUNT] = {
    [LIMIT_NO_LOOPS] = "no loop records",
    [LIMIT_NO_COUNTERS] = "no hardware counters",
    [LIMIT_NO_ARITHMETIC] = "without arithmetic, work looks the same",
    [LIMIT_NO_CLOCK] = "no clock readings",
    [LIMIT_NO_MPI] = "no time in MPI was recorded",
    [LIMIT_NO_IO] = "no I/O was recorded",
    [LIMIT_PART_OF_IO] = "the loops lack the I/O of a node's first process",
    [LIMIT_NO_CPU_UTIL] = "no CPU utilization",
    [LIMIT_NO_GPU_UTIL] = "a GPU's utilization does not show its work",
    [LIMIT_NO_GPU_GRANT] = "the job had part of a node, and its GPUs are not known",
    [LIMIT_NO_ALLOCATION] = "only earviz.so records what a job holds",
    [LIMIT_NEIGHBOURS] = "other work may have run on the node",
    [LIMIT_NO_APPLICATIONS] = "no application record was given",
};

/* "throttling and I/O stalls (no loop records)", or nothing if the limit held no rule back. */
static void put_limit(struct buffer *text, const struct judgement *judgement, enum limit limit)
{
    size_t left = 0;
    for (size_t i = 0; i < judgement->unjudged_count; i++)
        left += judgement->unjudged[i].limit == limit;
    if (left == 0)
        return;
    buffer_put(text, text->size > 0 ? "; " : "Not judged: ");
    for (size_t i = 0; i < judgement->unjudged_count; i++) {
        if (judgement->unjudged[i].limit != limit)
            continue;
        left--;
        buffer_format(text, "%s%s", judgement->unjudged[i].subject, left > 1 ? ", " : left ? " and " : "");
    }
    buffer_format(text, " (%s)", reasons[limit]);
}

void judgement_add_facts(const struct judgement *judgement, struct facts *facts,
                         struct judgement_tally *tally)
{
    struct buffer text = {0};
    const char *judged = "not";
    if (judgement->too_short) {
        buffer_format(
            &text,
            "Not judged: under %s is too short to judge. Only unused GPUs and faults in the records were "
            "looked for.",
            quantity_duration(llround(fmin(judgement->shortest_s, 1e12) * 1000)).text);
    } else if (judgement->only_holds_steps) {
        judged = "fully";
        buffer_put(&text,
                   "Judged for the time in which no other step ran. Each of those is judged by itself.");
    } else if (judgement->without_earl) {
        buffer_put(&text, "Not judged: it ran without EARL. Only faults in the records were looked for.");
    } else {
        judged = judgement->unjudged_count > 0 ? "partly" : "fully";
        for (enum limit limit = LIMIT_NONE + 1; limit < LIMIT_COUNT; limit++)
            put_limit(&text, judgement, limit);
        buffer_put(&text, text.size > 0 ? "." : "Judged by every rule that applies.");
    }
    facts_add_text(facts, KEY_JUDGED, judged);
    facts_add_text(facts, KEY_JUDGEMENT, text.data);
    free(text.data);
    /* A job is not better judged for having a batch step, which comes last. */
    if (judgement->only_holds_steps && tally->first)
        return;
    (*(strcmp(judged, "fully") == 0    ? &tally->fully
       : strcmp(judged, "partly") == 0 ? &tally->partly
                                       : &tally->not_at_all))++;
    if (!tally->first)
        tally->first = facts_text(facts, KEY_JUDGEMENT);
    tally->differ |= strcmp(tally->first, facts_text(facts, KEY_JUDGEMENT)) != 0;
}

void judgement_add_job_facts(const struct judgement_tally *tally, struct facts *facts)
{
    facts_add_text(facts, KEY_JUDGED,
                   tally->partly + tally->not_at_all == 0 ? "fully"
                   : tally->fully + tally->partly > 0     ? "partly"
                                                          : "not");
    char *text = tally->differ ? text_format("Steps judged in full: %zu, in part: %zu, not at all: %zu.",
                                             tally->fully, tally->partly, tally->not_at_all)
                               : text_copy(tally->first);
    facts_add_text(facts, KEY_JUDGEMENT, text);
    free(text);
}

const char *judgement_without_findings(const struct facts *facts)
{
    const char *judged = facts_text(facts, KEY_JUDGED);
    return strcmp(judged, "fully") == 0    ? "No findings."
           : strcmp(judged, "partly") == 0 ? "No findings in what could be judged."
                                           : facts_text(facts, KEY_JUDGEMENT);
}

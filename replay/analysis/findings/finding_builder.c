#include "replay/analysis/findings/finding_builder.h"

#include "replay/base/hostlist.h"

#include <string.h>

enum { NAMED_BYTES = 120 };

/* A fault that fills less of the time from its first sign to its last came and went. */
static const double UNBROKEN_SHARE = 0.8;

void finding_builder_add(struct finding_builder *builder, const struct node_stats *node, int gpu,
                         const struct interval_sum *when, double energy_j, const char *evidence, ...)
{
    const struct lane *lane = node->lanes[0];
    int64_t last_ms = lane->to_ms;
    for (size_t i = 1; i < node->lane_count; i++) {
        last_ms = MAX_OF(last_ms, node->lanes[i]->to_ms);
        if (lane->to_ms < when->to_ms && node->lanes[i]->from_ms <= when->from_ms)
            lane = node->lanes[i];
    }
    int64_t to_ms = MIN_OF(when->to_ms, last_ms);
    int64_t from_ms = MIN_OF(MAX_OF(when->from_ms, node->lanes[0]->from_ms), to_ms);
    energy_j = energy_j > 0 ? round(energy_j * 1000) / 1000 : NAN;
    *ARRAY_PUSH(&builder->finding.places) = (struct finding_place){lane, gpu, from_ms, to_ms, energy_j};
    if (!isnan(energy_j))
        builder->finding.energy_j = round((known(builder->finding.energy_j) + energy_j) * 1000) / 1000;
    double weight = isnan(energy_j) ? when->seconds : energy_j;
    if (builder->evidence && weight <= builder->worst_weight)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, evidence);
    buffer_vformat(&text, evidence, arguments);
    va_end(arguments);
    free(builder->evidence);
    builder->evidence = buffer_take(&text);
    builder->worst = builder->finding.places.count - 1;
    builder->worst_weight = weight;
    builder->worst_is_broken =
        energy_j > 0 && when->seconds * 1000 < UNBROKEN_SHARE * (double)(to_ms - from_ms);
}

/* "GPUs 1, 2, 3 on cn01", or "12 GPUs on cn[01-08]" where the nodes differ. */
static void put_where(struct buffer *text, const struct finding_place *places, size_t count)
{
    const char **names = memory_zeroed(count, sizeof(char *));
    size_t nodes = 0;
    size_t gpu_places = 0;
    unsigned gpus = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || places[i].lane->node_index != places[i - 1].lane->node_index)
            names[nodes++] = places[i].lane->key.node;
        gpus |= places[i].gpu >= 0 ? 1U << places[i].gpu : 0;
        gpu_places += places[i].gpu >= 0;
    }
    size_t each = (size_t)__builtin_popcount(gpus);
    if (gpu_places == count && count == each * nodes) {
        buffer_format(text, "GPU%s ", text_plural(each));
        for (; gpus; gpus &= gpus - 1)
            buffer_format(text, "%d%s", __builtin_ctz(gpus), gpus & (gpus - 1) ? ", " : " on ");
    } else if (gpu_places == count) {
        buffer_format(text, "%zu GPUs on ", count);
    }
    char *list = hostlist_compress(names, nodes);
    if (nodes > 1 && strlen(list) > NAMED_BYTES)
        buffer_format(text, "%zu nodes", nodes);
    else
        buffer_put(text, list);
    free(list);
    free(names);
}

struct phrase rough_duration(double seconds)
{
    return quantity_duration(seconds < 600 ? llround(seconds * 1000) : llround(seconds / 60) * 60000);
}

static void put_when(struct buffer *text, const struct finding_place *place, const struct step *step)
{
    const struct group *group = &step->group;
    int64_t slack_ms = (group->to_ms - group->from_ms) / 50;
    bool from_start = place->from_ms <= group->from_ms + slack_ms;
    bool to_end = place->to_ms >= group->to_ms - slack_ms;
    struct phrase from = rough_duration((double)(place->from_ms - step->job->zero_ms) / 1000);
    struct phrase to = rough_duration((double)(place->to_ms - step->job->zero_ms) / 1000);
    if (place->to_ms - place->from_ms <= 1000 || strcmp(from.text, to.text) == 0)
        buffer_format(text, "%s into the job", to.text);
    else if (from_start && to_end)
        buffer_put(text, "throughout");
    else if (from_start)
        buffer_format(text, "until %s into the job", to.text);
    else if (to_end)
        buffer_format(text, "from %s into the job onwards", from.text);
    else
        buffer_format(text, "%s to %s into the job", from.text, to.text);
}

void finding_builder_describe(const struct finding_builder *builder, const struct rule_input *input,
                              struct buffer *text)
{
    const struct finding *finding = &builder->finding;
    const struct finding_place *worst = &finding->places.items[builder->worst];
    if (finding->places.count > 1) {
        buffer_format(text, "%zu cases%s ", finding->places.count, worst->gpu < 0 ? " on" : ":");
        put_where(text, finding->places.items, finding->places.count);
        buffer_put(text, ". The worst: ");
    }
    put_where(text, worst, 1);
    buffer_format(text, " %s. When: %s", builder->evidence, builder->worst_is_broken ? "at times, " : "");
    put_when(text, worst, input->step);
    if (finding->energy_j > 0)
        buffer_format(text, ". At stake%s: %s", finding->places.count > 1 ? " in all" : "",
                      quantity_si(finding->energy_j, "J").text);
    double percent = 100 * finding->energy_j / energy_of_step(input)->total_j;
    /* A batch step's energy is only what its steps leave, and a GPU may be divided among jobs. */
    if (percent > 0 && percent < 100.5 &&
        !(step_is_allocation(input->step->id) && input->step->job->step_count > 1))
        buffer_format(text, ", %s%.3g%% of the step's %senergy", percent < 0.05 ? "under " : "",
                      fmin(100, fmax(0.1, round(10 * percent) / 10)),
                      energy_of_step(input)->doubts_j[DOUBT_PARTS_ONLY] > 0 ? "recorded " : "");
    buffer_put(text, ".");
}

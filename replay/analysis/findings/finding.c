#include "replay/analysis/findings/finding.h"

#include <math.h>

static int compare_costs(const void *a, const void *b)
{
    const struct finding *x = a;
    const struct finding *y = b;
    int order = COMPARE(fmax(y->energy_j, 0), fmax(x->energy_j, 0));
    return order ? order : x->step != y->step ? COMPARE(x->step, y->step) : COMPARE(x->number, y->number);
}

static int compare_steps(const void *a, const void *b)
{
    const struct finding *x = *(struct finding *const *)a;
    const struct finding *y = *(struct finding *const *)b;
    return x->step != y->step ? COMPARE(x->step, y->step) : COMPARE(x, y);
}

void findings_rank(struct findings *findings)
{
    memory_sort(findings->items, findings->count, sizeof *findings->items, compare_costs);
    findings->by_step = memory_resize(findings->by_step, findings->count + 1, sizeof(struct finding *));
    for (size_t i = 0; i < findings->count; i++)
        findings->by_step[i] = &findings->items[i];
    memory_sort(findings->by_step, findings->count, sizeof(struct finding *), compare_steps);
}

struct step_findings findings_of_step(const struct findings *findings, uint32_t step)
{
    size_t first = 0;
    for (size_t end = findings->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (findings->by_step[middle]->step < step)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < findings->count && findings->by_step[first + count]->step == step)
        count++;
    return (struct step_findings){count > 0 ? findings->by_step + first : NULL, count};
}

void finding_destroy(struct finding *finding)
{
    free(finding->places.items);
    free(finding->text);
    free(finding->method);
    free(finding->advice);
}

void findings_destroy(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        finding_destroy(&findings->items[i]);
    free(findings->items);
    free(findings->by_step);
}

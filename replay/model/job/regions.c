#include "replay/model/job/regions.h"

struct numbered_label {
    uint32_t region;
    char text[];
};

static bool has_text(const void *label, const void *text)
{
    return strcmp(((const struct numbered_label *)label)->text, text) == 0;
}

bool regions_number(struct regions *regions, const char *label, uint32_t *region, struct error *error)
{
    char *text = text_printable(label, false);
    uint64_t hash = hash_text(0, text);
    struct numbered_label *found = hash_table_find(&regions->by_label, hash, has_text, text);
    if (!found && regions->labels.count < REGIONS_MAX_LABELS) {
        size_t size = strlen(text) + 1;
        found = memory_zeroed(1, sizeof *found + size);
        *ARRAY_PUSH(&regions->labels) = memcpy(found->text, text, size);
        found->region = (uint32_t)regions->labels.count;
        hash_table_add(&regions->by_label, hash, found);
    }
    free(text);
    *region = found ? found->region : REGION_UNMARKED;
    return found ||
           error_set(error, "there are over %d different labels; give the repeats of a region one label",
                     REGIONS_MAX_LABELS);
}

bool regions_add(struct regions *regions, struct region_span span, struct error *error)
{
    if (regions->spans.count == REGIONS_MAX_SPANS)
        return error_set(error, "regions ran over %d times; mark longer ones, or in fewer processes",
                         REGIONS_MAX_SPANS);
    *ARRAY_PUSH(&regions->spans) = span;
    return true;
}

/* Of spans that start together, the one that holds the others comes first. */
static int compare_times(const void *a, const void *b)
{
    const struct region_span *x = a;
    const struct region_span *y = b;
    if (x->from_ms != y->from_ms)
        return COMPARE(x->from_ms, y->from_ms);
    return x->to_ms != y->to_ms ? COMPARE(y->to_ms, x->to_ms) : COMPARE(x->region, y->region);
}

static int compare_nodes(const void *a, const void *b)
{
    int order = COMPARE(((const struct region_span *)a)->node, ((const struct region_span *)b)->node);
    return order ? order : compare_times(a, b);
}

/* The spans are in the order of time. */
static void number_anew(struct regions *regions)
{
    uint32_t *numbers = memory_zeroed(regions->labels.count + 1, sizeof *numbers);
    const char **labels = memory_zeroed(regions->labels.capacity, sizeof *labels);
    uint32_t count = 0;
    for (size_t i = 0; i < regions->spans.count; i++) {
        uint32_t *region = &regions->spans.items[i].region;
        if (numbers[*region] == 0) {
            labels[count] = regions_label(regions, *region);
            numbers[*region] = ++count;
        }
        *region = numbers[*region];
    }
    free(regions->labels.items);
    regions->labels.items = labels;
    regions->labels.count = count;
    free(numbers);
}

void regions_finish(struct regions *regions, const struct job *job)
{
    const struct group *group = &job->group;
    struct region_span *spans = regions->spans.items;
    size_t kept = 0;
    for (size_t i = 0; i < regions->spans.count; i++)
        if (spans[i].from_ms < group->to_ms && spans[i].to_ms > group->from_ms)
            spans[kept++] = spans[i];
    regions->spans.count = kept;
    memory_sort(spans, kept, sizeof *spans, compare_times);
    number_anew(regions);
    memory_sort(spans, kept, sizeof *spans, compare_nodes);
}

static size_t count_before(const struct regions *regions, uint64_t node)
{
    size_t low = 0;
    for (size_t high = regions->spans.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (regions->spans.items[middle].node < node)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct region_span *regions_on_node(const struct regions *regions, uint32_t node, size_t *count)
{
    size_t first = count_before(regions, node);
    *count = count_before(regions, (uint64_t)node + 1) - first;
    return *count > 0 ? regions->spans.items + first : NULL;
}

const char *regions_label(const struct regions *regions, uint32_t region)
{
    return region == REGION_UNMARKED ? "(unmarked)" : regions->labels.items[region - 1];
}

void regions_destroy(struct regions *regions)
{
    free(regions->spans.items);
    free(regions->labels.items);
    hash_table_destroy(&regions->by_label, free);
    *regions = (struct regions){0};
}

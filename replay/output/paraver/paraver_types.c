#include "replay/output/paraver/paraver_types.h"

#include "replay/base/quantity.h"
#include "replay/output/paraver/paraver_number.h"

#include <inttypes.h>
#include <stdio.h>

static bool has_id(const void *item, const void *key)
{
    return ((const struct paraver_type *)item)->id == *(const uint32_t *)key;
}

static struct paraver_type *find(const struct paraver_types *types, uint32_t id)
{
    return hash_table_find(&types->by_id, hash_number(0, id), has_id, &id);
}

/* Takes over the label and the title. */
static struct paraver_type *add(struct paraver_types *types, uint32_t id, char *label, char *title)
{
    struct paraver_type *type = memory_zeroed(1, sizeof *type);
    /* Views find a type by its label, so the application's labels are avoided. */
    while (types->frame->app && app_trace_has_label(types->frame->app, label)) {
        char *longer = text_format("%s_EAR", label);
        free(label);
        label = longer;
    }
    type->id = id;
    type->label = label;
    type->title = title;
    type->prefix_size =
        (uint8_t)snprintf(type->prefix, sizeof type->prefix, ":%" PRIu32 ":", id + types->frame->id_offset);
    hash_table_add(&types->by_id, hash_number(0, id), type);
    *ARRAY_PUSH(&types->all) = type;
    return type;
}

static struct paraver_type *add_metric(struct paraver_types *types, uint32_t id, char *label,
                                       const struct metric *metric, bool scaled)
{
    struct paraver_type *type = add(types, id, label, quantity_heading(metric->label, metric->unit));
    type->metric = metric;
    type->value_type = types->coarse ? TYPE_REAL : metric->type;
    type->scaled = scaled;
    type->name = metric->name;
    return type;
}

/* A view that misses its label shows whatever has its stored id, so these are listed even without values. */
static void add_frozen(struct paraver_types *types)
{
    for (const struct metric *metric = catalogue; metric < catalogue + catalogue_count; metric++)
        if (metric->paraver.frozen)
            add_metric(types, (uint32_t)metric->paraver.id,
                       text_copy(metric->paraver.label ? metric->paraver.label : metric->column), metric,
                       metric->paraver.scale == PARAVER_SCALE);
}

/* The type whose id follows from the catalogue's. GPUs share one, because each has a thread. */
static struct paraver_type *derived_type(struct paraver_types *types, unsigned slot)
{
    const struct metric *metric = catalogue_at(slot);
    unsigned socket = metric->scope == SCOPE_SOCKET ? slot - metric->slot : 0;
    uint32_t id = PARAVER_ID_METRIC + 10U * metric->id + socket;
    struct paraver_type *type = find(types, id);
    if (type)
        return type;
    char column[COLUMN_NAME_BYTES];
    bool is_count = metric->nature == NATURE_COUNT;
    const char *name =
        metric->scope == SCOPE_GPU ? metric->name : catalogue_column(slot, RECORD_LOOP, column);
    type = add_metric(types, id, text_format("%s%s", name, is_count ? "_COUNT" : ""), metric, !is_count);
    if (metric->scope == SCOPE_SOCKET) {
        char *title = text_format("%s, socket %u", type->title, socket);
        free(type->title);
        type->title = title;
    }
    return type;
}

static void add_slot(struct paraver_types *types, unsigned slot, const struct slotset *nonzero)
{
    const struct metric *metric = catalogue_at(slot);
    bool varies =
        metric->scope == SCOPE_GPU ? slotset_has_metric(nonzero, metric) : slotset_has(nonzero, slot);
    struct paraver_type *frozen = metric->paraver.frozen ? find(types, (uint32_t)metric->paraver.id) : NULL;
    struct paraver_type *derived = NULL;
    if (varies && (!frozen || metric->nature == NATURE_COUNT))
        derived = derived_type(types, slot);
    if (varies)
        (derived ? derived : frozen)->shown = true;
    else if (metric->scope == SCOPE_GPU)
        slotset_add(&types->opening_only, slot);
    types->of_slot[slot][0] = frozen ? frozen : derived;
    types->of_slot[slot][1] = frozen ? derived : NULL;
}

static bool label_is_taken(const struct paraver_types *types, const char *label)
{
    for (size_t i = 0; i < types->all.count; i++)
        if (strcmp(types->all.items[i]->label, label) == 0)
            return true;
    /* EAR's events get their types later, as they are met. */
    for (size_t i = 0; i < event_type_count; i++)
        if (strcmp(event_types[i].name, label) == 0)
            return true;
    return strncmp(label, "ear_event_", strlen("ear_event_")) == 0;
}

static void add_extra(struct paraver_types *types, unsigned slot, const char *column)
{
    uint32_t id = PARAVER_ID_EXTRA + (uint32_t)(hash_text(0, column) % (PARAVER_ID_END - PARAVER_ID_EXTRA));
    while (find(types, id))
        id++;
    char *label = text_printable(column, false);
    while (label[strspn(label, " ")] == '\0' || label_is_taken(types, label)) {
        char *longer = text_format("extra_%s", label);
        free(label);
        label = longer;
    }
    types->of_slot[slot][0] = add_metric(types, id, label, catalogue_at(slot), true);
}

static void add_finding(struct paraver_types *types, uint32_t id, char *label, const char *title)
{
    struct paraver_type *type = add(types, id, label, text_copy(title));
    type->name = "finding";
    type->shown = true;
}

void paraver_types_open(struct paraver_types *types, const struct job *job, const struct slotset *slots,
                        const struct findings *findings, const struct paraver_frame *frame, bool coarse)
{
    *types = (struct paraver_types){.findings = findings, .frame = frame, .coarse = coarse};
    add_frozen(types);
    if (types->findings->count > 0)
        add_finding(types, PARAVER_ID_FINDING, text_copy("finding"), "Findings");
    for (size_t i = 0; i < types->findings->count; i++) {
        const struct finding *finding = &types->findings->items[i];
        uint32_t id = PARAVER_ID_FINDING + finding->number;
        if (!find(types, id))
            add_finding(types, id, text_format("finding_%s", finding->code), finding->title);
    }
    SLOTSET_EACH (slot, slots) {
        if (slot < SLOT_EXTRA && slotset_has(&job->group.present, slot))
            add_slot(types, slot, &job->group.nonzero);
        else if (slotset_has(&job->group.present, slot))
            add_extra(types, slot, job->extras->names[slot - SLOT_EXTRA]);
    }
}

void paraver_types_add_regions(struct paraver_types *types, const struct regions *regions)
{
    types->regions = regions;
    if (!regions)
        return;
    char *label = text_copy(label_is_taken(types, "region") ? "marked_region" : "region");
    struct paraver_type *type = add(types, PARAVER_ID_REGION, label, text_copy("Regions"));
    type->name = "region";
    type->shown = true;
}

static void destroy_type(void *item)
{
    struct paraver_type *type = item;
    free(type->label);
    free(type->title);
    free(type);
}

void paraver_types_close(struct paraver_types *types)
{
    hash_table_destroy(&types->by_id, destroy_type);
    free(types->all.items);
}

const struct paraver_type *paraver_types_event(struct paraver_types *types, uint64_t ear_type)
{
    if (ear_type >= PARAVER_ID_EXTRA - PARAVER_ID_EAR_EVENT)
        return NULL;
    uint32_t id = PARAVER_ID_EAR_EVENT + (uint32_t)ear_type;
    struct paraver_type *type = find(types, id);
    if (type)
        return type;
    const struct event_type *event = event_type_find(ear_type);
    char *label = event ? text_copy(event->name) : text_format("ear_event_%" PRIu64, ear_type);
    type = add(types, id, label, quantity_heading(label, event ? event->unit : ""));
    type->event = event;
    type->name = event ? event->name : type->label;
    type->shown = true;
    return type;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE((*(struct paraver_type *const *)a)->id, (*(struct paraver_type *const *)b)->id);
}

void paraver_types_sort(struct paraver_types *types)
{
    memory_sort(types->all.items, types->all.count, sizeof(struct paraver_type *), compare_ids);
}

/* Paraver ignores the indent. COMPSs's trace merger takes every line that starts with 0 for a type. */
static void describe_value(struct buffer *text, size_t value, const char *name)
{
    buffer_format(text, "%s%zu\t%s\n", value == 0 ? " " : "", value, name);
}

static void describe_findings(const struct paraver_types *types, const struct paraver_type *type,
                              struct buffer *text)
{
    buffer_put(text, "VALUES\n");
    describe_value(text, 0, "none");
    for (size_t i = 0; i < types->all.count; i++) {
        const struct paraver_type *kind = types->all.items[i];
        bool is_kind = kind->id > PARAVER_ID_FINDING && kind->id < PARAVER_ID_REGION;
        if (is_kind && (kind == type || type->id == PARAVER_ID_FINDING))
            describe_value(text, kind->id - PARAVER_ID_FINDING, kind->label + strlen("finding_"));
    }
}

static void describe_regions(const struct regions *regions, struct buffer *text)
{
    buffer_put(text, "VALUES\n");
    for (uint32_t region = 0; region <= regions->labels.count; region++)
        describe_value(text, region, regions_label(regions, region));
}

void paraver_types_describe(const struct paraver_types *types, struct buffer *text)
{
    const struct app_trace *app = types->frame->app;
    if (app) {
        buffer_format(text, "%s\n", app->pcf.data ? app->pcf.data : "");
    } else {
        buffer_put(text, "DEFAULT_OPTIONS\n\nLEVEL\tTASK\nUNITS\tSEC\n\nSTATES\n");
        describe_value(text, 0, "Not running");
        describe_value(text, 1, "Running");
    }
    for (size_t i = 0; i < types->all.count; i++) {
        const struct paraver_type *type = types->all.items[i];
        buffer_format(text, "\nEVENT_TYPE\n0\t%" PRIu32 "\t%s\n", type->id + types->frame->id_offset,
                      type->label);
        if (type->id >= PARAVER_ID_FINDING && type->id < PARAVER_ID_REGION)
            describe_findings(types, type, text);
        if (type->id == PARAVER_ID_REGION)
            describe_regions(types->regions, text);
        if (!type->event || !type->event->values)
            continue;
        buffer_put(text, "VALUES\n");
        for (size_t value = 0; value < type->event->value_count; value++)
            describe_value(text, value, type->event->values[value] ? type->event->values[value] : "none");
    }
}

static void list_count(struct buffer *list, const struct paraver_type *type, uint64_t count)
{
    if (count > 0)
        buffer_format(list, "%s%" PRIu64 " of %s", list->size > 0 ? ", " : "", count, type->label);
}

void paraver_types_warn(const struct paraver_types *types, struct reporter *reporter)
{
    struct buffer not_finite = {0};
    struct buffer clamped = {0};
    struct buffer exact = {0};
    for (size_t i = 0; i < types->all.count; i++) {
        const struct paraver_type *type = types->all.items[i];
        list_count(&not_finite, type, type->not_finite);
        list_count(&clamped, type, type->clamped);
        const struct paraver_type *count = type->clamped ? types->of_slot[type->metric->slot][1] : NULL;
        if (count && count->clamped == 0)
            buffer_format(&exact, "%s%s", exact.size > 0 ? ", " : "; the exact values are in ", count->label);
    }
    if (not_finite.size > 0)
        reporter_say(reporter, REPORT_WARNING,
                     "values that are NaN or infinite are 0 in the trace, which Paraver leaves blank: %s",
                     not_finite.data);
    if (clamped.size > 0)
        reporter_say(reporter, REPORT_WARNING,
                     "values that overflow Paraver's 64 bits are clamped to its limit: %s%s", clamped.data,
                     exact.size > 0 ? exact.data : "");
    free(not_finite.data);
    free(clamped.data);
    free(exact.data);
}

#include "replay/cli/config_metrics.h"

#include "replay/base/quantity.h"
#include "replay/cli/column_pattern.h"

#include <math.h>
#include <strings.h>

static const char *const section_of_scope[] = {
    [SCOPE_NODE] = "metrics", [SCOPE_SOCKET] = "socket_metrics", [SCOPE_GPU] = "gpu_metrics"};

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static cJSON *section(const cJSON *root, enum scope scope)
{
    return member(member(root, "runtime"), section_of_scope[scope]);
}

static char *default_pattern(const struct metric *metric)
{
    int before = (int)strcspn(metric->column, "#");
    bool numbered = metric->column[before] != '\0';
    return text_format("^%.*s%s%s$", before, metric->column, numbered ? "(\\d)" : "",
                       metric->column + before + numbered);
}

void config_metrics_add_defaults(cJSON *root)
{
    cJSON *runtime = cJSON_AddObjectToObject(root, "runtime");
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++)
        cJSON_AddObjectToObject(runtime, section_of_scope[scope]);
    cJSON *traced = cJSON_AddObjectToObject(cJSON_AddObjectToObject(root, "ear2prv"), "loop");
    for (const struct metric *metric = catalogue; metric->scope != SCOPE_EXTRA; metric++) {
        if (!metric_is_measured(metric))
            continue;
        char *pattern = default_pattern(metric);
        char *display_name = quantity_heading(metric->label, metric->unit);
        cJSON *entry = cJSON_AddObjectToObject(section(root, metric->scope), metric->name);
        cJSON_AddStringToObject(entry, "column_name", pattern);
        cJSON_AddStringToObject(entry, "display_name", display_name);
        if (metric->range.max > metric->range.min) {
            cJSON_AddItemToObject(
                entry, "range", cJSON_CreateDoubleArray((double[]){metric->range.min, metric->range.max}, 2));
            cJSON_AddNumberToObject(entry, "step", metric->range.step);
        }
        cJSON_AddStringToObject(traced, pattern, "Float64");
        free(pattern);
        free(display_name);
    }
}

void config_metrics_make_way(cJSON *root, const cJSON *own)
{
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++) {
        const cJSON *entry;
        cJSON_ArrayForEach (entry, section(own, scope))
            for (enum scope other = SCOPE_NODE;
                 other <= SCOPE_GPU && entry->string && member(entry, "column_name"); other++)
                cJSON_DeleteItemFromObjectCaseSensitive(section(root, other), entry->string);
    }
}

void config_metrics_drop_headings(const cJSON *root, cJSON *own)
{
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++) {
        cJSON *entries = section(own, scope);
        for (cJSON *entry = cJSON_IsObject(entries) ? entries->child : NULL, *next; entry; entry = next) {
            next = entry->next;
            if (cJSON_GetArraySize(entry) == 1 && member(entry, "display_name") &&
                !member(section(root, scope), entry->string))
                cJSON_Delete(cJSON_DetachItemViaPointer(entries, entry));
        }
    }
}

static bool is_finite_number(const cJSON *item)
{
    return cJSON_IsNumber(item) && isfinite(item->valuedouble);
}

/* What is wrong with a metric's entry, as the end of a sentence that starts with its key, or NULL. */
static const char *fault_of_entry(const cJSON *entry, struct error *detail)
{
    const cJSON *pattern = member(entry, "column_name");
    const cJSON *range = member(entry, "range");
    const cJSON *step = member(entry, "step");
    const cJSON *display_name = member(entry, "display_name");
    if (!cJSON_IsObject(entry))
        return " must be an object with a column_name";
    if (!cJSON_IsString(pattern))
        return ".column_name must be given, as a string";
    if (!column_pattern_check(pattern->valuestring, detail))
        return ".column_name is not a regular expression: ";
    if (range && !(cJSON_IsArray(range) && cJSON_GetArraySize(range) == 2 && is_finite_number(range->child) &&
                   is_finite_number(range->child->next) &&
                   range->child->valuedouble < range->child->next->valuedouble))
        return ".range must be two numbers, the lower first: [0, 100]";
    if (step && !(is_finite_number(step) && step->valuedouble > 0))
        return ".step must be a number above 0";
    return display_name && !cJSON_IsString(display_name) ? ".display_name must be a string" : NULL;
}

bool config_metrics_check(const struct config *config, struct error *error)
{
    struct error detail = {0};
    const cJSON *entry;
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++) {
        cJSON_ArrayForEach (entry, section(config->root, scope)) {
            const char *fault = fault_of_entry(entry, &detail);
            if (fault)
                return error_set(error, "%s: runtime.%s.%s%s%s", config->path, section_of_scope[scope],
                                 entry->string, fault, detail.text);
        }
    }
    cJSON_ArrayForEach (entry, config_item(config, "ear2prv.loop")) {
        if (!column_pattern_check(entry->string, &detail))
            return error_set(error, "%s: the key '%s' in ear2prv.loop is not a regular expression: %s",
                             config->path, entry->string, detail.text);
        if (!cJSON_IsString(entry))
            return error_set(error, "%s: ear2prv.loop.%s must be \"Float64\", \"Int64\" or \"string\"",
                             config->path, entry->string);
    }
    return true;
}

void config_measure_names(const struct config *config, enum scope scope, struct texts *names)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, section(config->root, scope))
        texts_add(names, entry->string);
}

/* Gives the measure a slot for each device number that the pattern finds: the best match, else the first. */
static void bind_slots(struct measure *measure, const char *pattern, const struct extras *extras)
{
    struct column_match matches[SLOT_COUNT];
    size_t count = column_pattern_find(pattern, extras, matches);
    for (unsigned device = 0; device <= UINT8_MAX && measure->count < MEASURE_MAX_DEVICES; device++) {
        const struct column_match *best = NULL;
        for (const struct column_match *match = matches; match < matches + count; match++)
            if (MAX_OF(match->device, 0) == (int)device && (!best || match->whole > best->whole))
                best = match;
        if (!best)
            continue;
        const struct metric *metric = catalogue_at(best->slot);
        measure->nature = metric->nature == NATURE_LABEL ? NATURE_LEVEL : metric->nature;
        /* Older configurations list GPU metrics among those of the node. */
        if (best->device < 0)
            measure->scope = SCOPE_NODE;
        else if (metric->scope != SCOPE_EXTRA || measure->scope == SCOPE_NODE)
            measure->scope = metric->scope == SCOPE_SOCKET ? SCOPE_SOCKET : SCOPE_GPU;
        measure->slots[measure->count] = best->slot;
        measure->devices[measure->count++] = (uint8_t)device;
    }
}

static struct measure measure_of_entry(const cJSON *entry, enum scope scope, const struct extras *extras)
{
    const cJSON *range = member(entry, "range");
    const cJSON *step = member(entry, "step");
    const char *display_name = cJSON_GetStringValue(member(entry, "display_name"));
    struct measure measure = {.name = entry->string,
                              .label = display_name ? display_name : entry->string,
                              .unit = "",
                              .scope = scope,
                              .nature = NATURE_LEVEL,
                              .has_range = range != NULL,
                              .range_min = range ? range->child->valuedouble : 0,
                              .range_max = range ? range->child->next->valuedouble : 0,
                              .step = step ? step->valuedouble : 0};
    const char *pattern = member(entry, "column_name")->valuestring;
    bind_slots(&measure, pattern, extras);
    struct measure combined;
    if (measure.count == 0 && measure_of_gpus(pattern, &combined)) {
        measure.scope = combined.scope;
        measure.nature = combined.nature;
        measure.count = combined.count;
        measure.slots[0] = combined.slots[0];
        measure.combination = combined.combination;
        measure.label = display_name ? display_name : combined.label;
        measure.unit = display_name ? "" : combined.unit;
        return measure;
    }
    const struct metric *metric = catalogue_at(measure.count > 0 ? measure.slots[0] : SLOT_EXTRA);
    char *usual_name = quantity_heading(metric->label, metric->unit);
    if (metric->scope != SCOPE_EXTRA && (!display_name || strcmp(display_name, usual_name) == 0)) {
        measure.label = metric->label;
        measure.unit = metric->unit;
    }
    free(usual_name);
    return measure;
}

static bool measure_of_column(const char *name, const struct extras *extras, struct measure *measure)
{
    int slot = catalogue_find_column(name);
    for (unsigned i = 0; extras && slot < 0 && i < extras->count; i++)
        if (strcasecmp(extras->names[i], name) == 0)
            slot = (int)(SLOT_EXTRA + i);
    if (slot >= SLOT_EXTRA) {
        *measure = (struct measure){.name = name,
                                    .label = name,
                                    .unit = "",
                                    .nature = NATURE_LEVEL,
                                    .count = 1,
                                    .slots = {(uint16_t)slot}};
        return true;
    }
    const struct metric *metric = slot < 0 ? NULL : catalogue_at((unsigned)slot);
    if (!metric || !(metric->records & IN_LOOP) || metric->nature == NATURE_LABEL)
        return false;
    *measure = measure_of_metric(metric);
    measure->name = name;
    measure->count = 1;
    measure->slots[0] = (uint16_t)slot;
    measure->devices[0] = (uint8_t)(slot - metric->slot);
    return true;
}

bool config_measure(const struct config *config, const char *name, const struct extras *extras,
                    struct measure *measure, struct error *error)
{
    for (int exact = 1; exact >= 0; exact--) {
        for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++) {
            const cJSON *entries = section(config->root, scope);
            const cJSON *entry = exact ? member(entries, name) : cJSON_GetObjectItem(entries, name);
            if (entry) {
                *measure = measure_of_entry(entry, scope, extras);
                return true;
            }
        }
    }
    if (measure_of_column(name, extras, measure) || measure_of_gpus(name, measure))
        return true;
    struct texts names = {0};
    for (enum scope scope = SCOPE_NODE; scope <= SCOPE_GPU; scope++)
        config_measure_names(config, scope, &names);
    const char *nearest = text_nearest(name, (const char *const *)names.items, names.count);
    error_format(error, "there is no metric '%.80s'; ", name);
    if (nearest)
        error_append(error, "did you mean %s? ", nearest);
    error_append(error, "--avail-metrics lists them%s",
                 strpbrk(name, "/.") ? ". A PATH goes before -m, or after --" : "");
    error->usage = true;
    texts_destroy(&names);
    return false;
}

struct slotset config_trace_slots(const struct config *config, const struct extras *extras)
{
    struct slotset slots = {{0}};
    const cJSON *entry;
    cJSON_ArrayForEach (entry, config_item(config, "ear2prv.loop")) {
        struct column_match matches[SLOT_COUNT];
        size_t count = strcmp(entry->valuestring, "Float64") == 0
                           ? column_pattern_find(entry->string, extras, matches)
                           : 0;
        for (size_t i = 0; i < count; i++)
            if (metric_is_measured(catalogue_at(matches[i].slot)))
                slotset_add(&slots, matches[i].slot);
    }
    return slots;
}

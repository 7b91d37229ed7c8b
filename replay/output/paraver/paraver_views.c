#include "replay/output/paraver/paraver_views.h"

#include <cJSON.h>

#define FOLDER "config/views/"

/* Windows open in columns, so that none hides another. */
enum { WINDOWS_PER_COLUMN = 4, WINDOW_STEP_X = 620, WINDOW_STEP_Y = 230, WINDOW_MARGIN = 40 };

struct draft {
    const struct paraver_objects *objects;
    struct buffer windows, tables;
    size_t window_count;
};

static const char *text_at(const cJSON *object, const char *key, const char *otherwise)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : otherwise;
}

/* Appends a template with each {{key}} replaced by its field. */
static void fill(struct buffer *text, const char *template, const cJSON *fields)
{
    const char *rest = asset_find(template)->data;
    for (const char *open; (open = strstr(rest, "{{")); rest = strstr(open, "}}") + 2) {
        buffer_append(text, rest, (size_t)(open - rest));
        char *key = text_format("%.*s", (int)strcspn(open + 2, "}"), open + 2);
        const cJSON *field = cJSON_GetObjectItemCaseSensitive(fields, key);
        if (cJSON_IsNumber(field))
            buffer_format(text, "%d", field->valueint);
        else
            buffer_put(text, text_at(fields, key, ""));
        free(key);
    }
    buffer_put(text, rest);
}

/* The fields of one window: those of its entry in the view, and then what the type implies. */
static cJSON *window_fields(const cJSON *entry, const struct paraver_type *type)
{
    bool of_gpu = type->metric && type->metric->scope == SCOPE_GPU;
    bool is_finding = !type->metric && !type->event;
    bool named = is_finding || (type->event && type->event->values);
    const struct {
        const char *key, *text;
    } texts[] = {
        {"title", type->title},
        {"label", type->label},
        {"level", of_gpu || is_finding ? "thread" : "task"},
        {"function", type->metric ? "Next Evt Val" : "Last Evt Val"},
        /* Paraver names a value only if nothing was computed from it. */
        {"compose", type->scaled ? "Div" : "As Is"},
        {"divisor", type->scaled ? "window_semantic_module compose_thread Div { 1, { 1 1000000 } }\n" : ""},
        {"threads", type->metric ? "Adding" : "Maximum"},
        {"colours", named ? "window_in_code_mode" : "window_in_null_gradient_mode"},
        {"open", cJSON_HasObjectItem(entry, "statistic") ? "false" : "true"},
    };
    cJSON *fields = memory_checked(cJSON_Duplicate(entry, true));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!cJSON_HasObjectItem(fields, texts[i].key))
            cJSON_AddStringToObject(fields, texts[i].key, texts[i].text);
    return fields;
}

/* In a merged trace, a window hides the rows of the other side. */
static void choose_applications(const struct paraver_objects *objects, bool of_application,
                                struct buffer *text)
{
    const struct app_trace *app = objects->frame->app;
    size_t count = app ? app->application_count + objects->application_count : 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0)
            buffer_format(text, "window_object appl { %zu, { ", count);
        buffer_format(text, "%s%s", (i < app->application_count) == of_application ? "All" : "None",
                      i + 1 < count ? ", " : " } }\n");
    }
}

/* A table heeds only the choice at its own level, which is the task. */
static void hide_application_tasks(const struct app_trace *app, struct buffer *text)
{
    for (size_t first = 0, end; app && first < app->tasks.count; first = end) {
        for (end = first + 1; end < app->tasks.count && app->tasks.items[end].number > 1;)
            end++;
        buffer_format(text, "window_object task { %u, %zu, { ", app->tasks.items[first].application - 1,
                      end - first);
        for (size_t i = first; i < end; i++)
            buffer_put(text, i + 1 < end ? "0, " : "0 } }\n");
    }
}

/* Gives a window the next place and its rows, and appends it. */
static void add_window(struct draft *draft, cJSON *fields, bool of_application)
{
    size_t index = draft->window_count++;
    size_t column = index / WINDOWS_PER_COLUMN;
    struct buffer rows = {0};
    choose_applications(draft->objects, of_application, &rows);
    if (cJSON_HasObjectItem(fields, "statistic"))
        hide_application_tasks(draft->objects->frame->app, &rows);
    cJSON_AddStringToObject(fields, "rows", rows.data ? rows.data : "");
    free(rows.data);
    cJSON_AddNumberToObject(fields, "number", (double)(index + 1));
    cJSON_AddNumberToObject(fields, "x", (double)(WINDOW_MARGIN + column * WINDOW_STEP_X));
    cJSON_AddNumberToObject(fields, "y",
                            (double)(WINDOW_MARGIN + index % WINDOWS_PER_COLUMN * WINDOW_STEP_Y));
    fill(&draft->windows, of_application ? FOLDER "application.in" : FOLDER "window.in", fields);
}

static void add_application_window(struct draft *draft, const cJSON *entry)
{
    bool has_mpi = draft->objects->frame->app->has_mpi;
    cJSON *fields = memory_checked(cJSON_Duplicate(entry, true));
    cJSON_AddStringToObject(fields, "title", has_mpi ? "MPI calls" : "States");
    cJSON_AddStringToObject(fields, "function", has_mpi ? "Last Evt Val" : "State As Is");
    cJSON_AddStringToObject(fields, "filter",
                            has_mpi ? "window_filter_module evt_type 2 50000001 50000005\n" : "");
    cJSON_AddStringToObject(fields, "comparison", has_mpi ? "[x,y]" : "All");
    add_window(draft, fields, true);
    cJSON_Delete(fields);
}

/* One entry may stand for several types: a metric's sockets, or the kinds of finding. */
static void add_windows(struct draft *draft, const cJSON *entry, const struct paraver_types *types)
{
    if (draft->objects->frame->app && strcmp(text_at(entry, "show", ""), "application") == 0) {
        add_application_window(draft, entry);
        return;
    }
    /* Paraver adds up a node from its CPUs, which a merged trace does not give our threads. */
    if (draft->objects->frame->app && strcmp(text_at(entry, "level", ""), "node") == 0)
        return;
    for (size_t i = 0; i < types->all.count; i++) {
        const struct paraver_type *type = types->all.items[i];
        if (!type->shown || strcmp(type->name, text_at(entry, "show", "")) != 0)
            continue;
        cJSON *fields = window_fields(entry, type);
        cJSON_AddNumberToObject(fields, "id", type->id + types->frame->id_offset);
        add_window(draft, fields, false);
        if (cJSON_HasObjectItem(entry, "statistic"))
            fill(&draft->tables, FOLDER "table.in", fields);
        cJSON_Delete(fields);
    }
}

char *paraver_view_make(const struct asset *asset, const struct paraver_objects *objects,
                        const struct paraver_types *types, struct buffer *text)
{
    if (strncmp(asset->name, FOLDER, strlen(FOLDER)) != 0 || !text_ends_with(asset->name, ".view"))
        return NULL;
    cJSON *view = memory_checked(cJSON_Parse(asset->data));
    struct draft draft = {.objects = objects};
    bool applies = objects->frame->app || !cJSON_HasObjectItem(view, "merged_only");
    bool has_needed = !cJSON_HasObjectItem(view, "needs");
    for (size_t i = 0; i < types->all.count; i++)
        has_needed |= strcmp(types->all.items[i]->name, text_at(view, "needs", "")) == 0;
    applies &= has_needed;
    const cJSON *windows = applies ? cJSON_GetObjectItemCaseSensitive(view, "windows") : NULL;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, windows)
        add_windows(&draft, entry, types);
    char *extension = NULL;
    if (draft.window_count > 0) {
        cJSON_AddNumberToObject(view, "count", (double)draft.window_count);
        fill(text, FOLDER "heading.in", view);
        buffer_format(text, "%s%s", draft.windows.data, draft.tables.data ? draft.tables.data : "");
        const char *name = asset->name + strlen(FOLDER);
        extension = text_format("%.*s.cfg", (int)strcspn(name, "."), name);
    }
    free(draft.windows.data);
    free(draft.tables.data);
    cJSON_Delete(view);
    return extension;
}

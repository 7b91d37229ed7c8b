#include "replay/output/paraver/merge/merged_files.h"

#include <inttypes.h>

/* Far from Extrae's ids, and from the small ones that users choose for their own events. */
enum { USUAL_ID_BLOCK = 70 };

void merged_header(const struct paraver_objects *objects, struct buffer *text)
{
    const struct app_trace *trace = objects->frame->app;
    buffer_format(text, "%s%zu%s", trace->header_head, trace->application_count + objects->application_count,
                  trace->header_applications);
    paraver_objects_applications(objects, text);
    buffer_format(text, "%s\n", trace->header_tail);
}

static void put_names(const struct texts *names, size_t count, struct buffer *text)
{
    for (size_t i = 0; i < count; i++)
        buffer_format(text, "%s\n", names->items[i]);
}

/* Names go by position, so the application's objects that have none get those that Paraver would show. */
static void name_application_objects(const struct app_trace *trace, enum paraver_level level,
                                     struct buffer *text)
{
    const struct texts *names = app_trace_names(trace, paraver_level_names[level]);
    size_t at = 0;
    for (size_t i = 0; i < trace->tasks.count; i++) {
        const struct app_task *task = &trace->tasks.items[i];
        uint32_t count =
            level == LEVEL_THREAD ? task->thread_count : level == LEVEL_TASK || task->number == 1;
        for (uint32_t thread = 1; thread <= count; thread++, at++) {
            if (names && at < names->count) {
                buffer_format(text, "%s\n", names->items[at]);
                continue;
            }
            buffer_format(text, "%s %" PRIu32, paraver_level_names[level], task->application);
            if (level != LEVEL_APPLICATION)
                buffer_format(text, ".%" PRIu32, task->number);
            if (level == LEVEL_THREAD)
                buffer_format(text, ".%" PRIu32, thread);
            buffer_put(text, "\n");
        }
    }
}

static bool gains_rows(const char *name)
{
    for (enum paraver_level level = 0; level < LEVEL_COUNT; level++)
        if (strcmp(name, paraver_level_names[level]) == 0)
            return true;
    return false;
}

void merged_names(const struct paraver_objects *objects, struct buffer *text)
{
    const struct app_trace *trace = objects->frame->app;
    for (size_t i = 0; i < trace->rows.count; i++) {
        const struct app_rows *rows = &trace->rows.items[i];
        if (gains_rows(rows->level))
            continue;
        buffer_format(text, "LEVEL %s SIZE %zu\n", rows->level, rows->names.count);
        put_names(&rows->names, rows->names.count, text);
        buffer_put(text, "\n");
    }
    const size_t counts[LEVEL_COUNT] = {trace->application_count, trace->tasks.count, trace->thread_count};
    for (enum paraver_level level = 0; level < LEVEL_COUNT; level++) {
        buffer_format(text, "LEVEL %s SIZE %zu\n", paraver_level_names[level],
                      counts[level] + paraver_objects_count(objects, level));
        name_application_objects(trace, level, text);
        paraver_objects_name_level(objects, level, text);
        buffer_put(text, "\n");
    }
}

uint32_t merged_id_offset(const struct app_trace *trace)
{
    for (uint32_t i = 0; i < APP_TRACE_BLOCKS; i++) {
        uint32_t block = (USUAL_ID_BLOCK + i) % APP_TRACE_BLOCKS;
        if (block > 0 && !trace->block_used[block])
            return block * APP_TRACE_BLOCK_IDS;
    }
    return 0;
}

void record_copier_run(struct record_copier *copier, struct trace_buffer *buffer, uint64_t time)
{
    struct app_records *records = copier->records;
    while (records && !buffer->failed) {
        if (!copier->waiting && !records->next(records)) {
            copier->records = NULL;
            return;
        }
        copier->waiting = records->time > time;
        if (copier->waiting)
            return;
        trace_buffer_put_line(buffer, records->text, records->length);
    }
}

#include "replay/model/app_trace.h"

#include <string.h>

void app_trace_destroy(struct app_trace *trace)
{
    free(trace->path);
    free(trace->base);
    free(trace->header_head);
    free(trace->header_applications);
    free(trace->header_tail);
    free(trace->tasks.items);
    for (size_t i = 0; i < trace->rows.count; i++) {
        free(trace->rows.items[i].level);
        texts_destroy(&trace->rows.items[i].names);
    }
    free(trace->rows.items);
    free(trace->pcf.data);
    hash_table_destroy(&trace->labels, free);
    *trace = (struct app_trace){0};
}

const struct texts *app_trace_names(const struct app_trace *trace, const char *level)
{
    for (size_t i = 0; i < trace->rows.count; i++)
        if (strcmp(trace->rows.items[i].level, level) == 0)
            return &trace->rows.items[i].names;
    return NULL;
}

static bool is_text(const void *item, const void *key)
{
    return strcmp(item, key) == 0;
}

bool app_trace_has_label(const struct app_trace *trace, const char *label)
{
    return hash_table_find(&trace->labels, hash_text(0, label), is_text, label);
}

#include "tests/fuzz/fuzz.h"

#include "replay/output/paraver/merge/merged_files.h"
#include "replay/source/paraver/prv_file.h"
#include "replay/source/paraver/prv_header.h"
#include "replay/source/paraver/prv_names.h"

#include <string.h>

/* A trace that passed its inspection can be copied to its end. */
static void copy_records(const struct app_trace *trace)
{
    struct app_records *records = prv_file_open(trace);
    while (records->next(records))
        if (records->length == 0)
            abort();
    struct error error = {0};
    if (!prv_file_close(records, &error))
        abort();
}

/* With nothing added, the merged header describes the same objects. */
static void write_header_and_names(const struct app_trace *trace)
{
    struct paraver_objects objects = {.frame = &(struct paraver_frame){.app = trace}};
    struct buffer text = {0};
    merged_header(&objects, &text);
    text.data[--text.size] = '\0';
    struct app_trace again = {0};
    struct error error = {0};
    if (!prv_header_parse(&again, text.data, &error) || again.thread_count != trace->thread_count)
        abort();
    app_trace_destroy(&again);
    merged_names(&objects, &text);
    free(text.data);
}

/* The input is a .prv, and then, each after a form feed, a .pcf and a .row. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = size > 0 && data[0] == '#' ? memchr(data, '\f', size) : NULL;
    size_t prv_size = end ? (size_t)(end - data) : size;
    const char *path = fuzz_file(data, prv_size);
    struct app_trace trace;
    struct error error = {0};
    bool read = prv_file_describe(&trace, path, NULL, &error) && prv_file_inspect(&trace, NULL, &error);
    if (!read && !strstr(error.text, path))
        abort();
    char *names =
        end ? text_format("%.*s", (int)(size - prv_size - 1), (const char *)end + 1) : text_copy("");
    char *row = names;
    prv_names_parse_pcf(&trace, strsep(&row, "\f"));
    if (read && prv_names_parse_row(&trace, row, &error)) {
        copy_records(&trace);
        write_header_and_names(&trace);
    }
    free(names);
    app_trace_destroy(&trace);
    return 0;
}

#include "replay/command/trace/trace_merge.h"

#include "replay/base/os/file.h"
#include "replay/output/paraver/merge/clock_alignment.h"
#include "replay/output/paraver/merge/merged_files.h"
#include "replay/output/paraver/merge/node_matching.h"
#include "replay/source/paraver/prv_file.h"

#include <sys/stat.h>

bool trace_merge_open(struct trace_merge *merge, const struct session *session, struct error *error)
{
    return prv_file_describe(&merge->trace, session->options->merge, session->reporter, error);
}

void trace_merge_close(struct trace_merge *merge)
{
    app_trace_destroy(&merge->trace);
    free(merge->nodes);
}

/* Takes over both paths. */
static bool is_same_file(char *a, char *b)
{
    struct stat x;
    struct stat y;
    bool same = stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
    free(a);
    free(b);
    return same;
}

static char *directory_of(const char *base)
{
    return text_format("%.*s.", (int)(file_base_name(base) - base), base);
}

/* X.prv and X.prv.gz share their .pcf and .row, so the same base is refused even where no file is replaced.
 */
static bool spares_original(const struct app_trace *trace, const char *base, struct error *error)
{
    static const char *const extensions[] = {"prv", "prv.gz", "pcf", "row"};
    bool touches = strcmp(file_base_name(base), file_base_name(trace->base)) == 0 &&
                   is_same_file(directory_of(base), directory_of(trace->base));
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        touches |= is_same_file(text_format("%s.%s", base, extensions[i]), text_copy(trace->path));
        touches |= is_same_file(text_format("%s.%s", base, extensions[i]),
                                text_format("%s.%s", trace->base, extensions[i]));
    }
    return !touches ||
           error_usage(error,
                       "writing %s would change %s or the files beside it; choose another name with -o", base,
                       trace->path);
}

bool trace_merge_align(struct trace_merge *merge, const struct session *session,
                       struct paraver_request *request, struct error *error)
{
    struct app_trace *trace = &merge->trace;
    if (!spares_original(trace, request->base, error))
        return false;
    merge->nodes = node_matching_find(trace, request->job, session->reporter, error);
    if (!merge->nodes || !prv_file_inspect(trace, session->reporter, error))
        return false;
    uint32_t id_offset = merged_id_offset(trace);
    if (id_offset == 0)
        return error_set(error, "%s uses event ids in every block of %d, which leaves none for EAR's",
                         trace->path, APP_TRACE_BLOCK_IDS);
    int64_t origin_ms;
    if (!clock_alignment_find(trace, request->job, merge->nodes, session->options->trace_start, &origin_ms,
                              session->reporter, error))
        return false;
    request->frame = (struct paraver_frame){.from_ms = origin_ms,
                                            .to_ms = origin_ms + app_trace_ms(trace, trace->end),
                                            .ticks_per_ms = trace->ticks_per_ms,
                                            .app = trace,
                                            .app_nodes = merge->nodes,
                                            .id_offset = id_offset};
    return true;
}

bool trace_merge_write(const struct trace_merge *merge, struct paraver_request *request, struct error *error)
{
    request->app_records = prv_file_open(&merge->trace);
    bool done = paraver_write(request, error);
    struct error unread = {0};
    bool read = prv_file_close(request->app_records, done ? error : &unread);
    /* Once more, since a path such as new/../x leads somewhere only now that its directories are made. */
    return done && read && spares_original(&merge->trace, request->base, error);
}

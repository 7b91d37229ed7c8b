#include "replay/output/paraver/merge/node_matching.h"

#include "replay/base/hostlist.h"

#include <ctype.h>

struct trace_host {
    char *name;
    uint32_t number;
    bool in_job;
};

/* Extrae keeps a node's domain, and EAR does not. */
static char *host_name(const char *node)
{
    node += strspn(node, " \t");
    char *name = text_format("%.*s", (int)strcspn(node, ". \t"), node);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return name;
}

static bool has_name(const void *host, const void *name)
{
    return strcmp(((const struct trace_host *)host)->name, name) == 0;
}

/* The nodes that only one side has. */
struct unmatched {
    ARRAY(const char *) of_job, of_trace;
};

static bool report_unmatched(const struct app_trace *trace, const struct job *job,
                             struct unmatched *unmatched, struct reporter *reporter, struct error *error)
{
    size_t count = text_sort_distinct(unmatched->of_trace.items, unmatched->of_trace.count);
    char *of_trace = hostlist_brief(unmatched->of_trace.items, count);
    char *of_job = hostlist_brief(unmatched->of_job.items, unmatched->of_job.count);
    bool any = unmatched->of_job.count < job->group.node_count;
    if (!any)
        error_format(error,
                     "%s was made on %s, but job %s ran on %s; if these are the same nodes, give them EAR's "
                     "names under LEVEL NODE in %s.row",
                     trace->path, of_trace, job_label(job).text, of_job, trace->base);
    if (any && count > 0)
        reporter_say(reporter, REPORT_WARNING, "no records for these nodes of %s: %s", trace->path, of_trace);
    if (any && unmatched->of_job.count > 0)
        reporter_say(reporter, REPORT_NOTE, "left out, because %s lacks them: %s", trace->path, of_job);
    free(of_trace);
    free(of_job);
    return any;
}

static bool match_by_name(const struct app_trace *trace, const struct texts *names, const struct job *job,
                          uint32_t *numbers, struct reporter *reporter, struct error *error)
{
    struct trace_host *hosts = memory_zeroed(trace->node_count, sizeof *hosts);
    struct hash_table by_name = {0};
    size_t count = 0;
    for (size_t i = 0; i < MIN_OF(names->count, trace->node_count); i++) {
        char *name = host_name(names->items[i]);
        if (hash_table_find(&by_name, hash_text(0, name), has_name, name)) {
            free(name);
            continue;
        }
        hosts[count] = (struct trace_host){.name = name, .number = (uint32_t)i + 1};
        hash_table_add(&by_name, hash_text(0, name), &hosts[count++]);
    }
    struct unmatched unmatched = {0};
    for (size_t node = 0; node < job->group.node_count; node++) {
        char *name = host_name(job->nodes[node]);
        struct trace_host *host = hash_table_find(&by_name, hash_text(0, name), has_name, name);
        free(name);
        if (host) {
            host->in_job = true;
            numbers[node] = host->number;
        } else {
            *ARRAY_PUSH(&unmatched.of_job) = job->nodes[node];
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!hosts[i].in_job)
            *ARRAY_PUSH(&unmatched.of_trace) = hosts[i].name;
    bool any = report_unmatched(trace, job, &unmatched, reporter, error);
    for (size_t i = 0; i < count; i++)
        free(hosts[i].name);
    free(hosts);
    free(unmatched.of_job.items);
    free(unmatched.of_trace.items);
    hash_table_destroy(&by_name, NULL);
    return any;
}

static bool match_by_order(const struct app_trace *trace, const struct job *job, uint32_t *numbers,
                           struct reporter *reporter, struct error *error)
{
    size_t count = job->group.node_count;
    if (trace->node_count > 0 && trace->node_count != count)
        return error_set(error,
                         "%s has %zu node%s and job %s has %zu, and %s.row is missing or does not name them; "
                         "put that file beside the trace, or choose the nodes with --nodes",
                         trace->path, trace->node_count, text_plural(trace->node_count), job_label(job).text,
                         count, trace->base);
    /* Paraver ignores a task's node in a trace that describes none. */
    for (size_t node = 0; node < count; node++)
        numbers[node] = trace->node_count > 0 ? (uint32_t)node + 1 : 1;
    reporter_say(
        reporter, REPORT_WARNING,
        trace->node_count > 0
            ? "%s.row is missing or names no nodes, so they are taken to be the job's, in their order"
            : "%s.prv describes no nodes, so all of the job's are added",
        trace->base);
    return true;
}

uint32_t *node_matching_find(const struct app_trace *trace, const struct job *job, struct reporter *reporter,
                             struct error *error)
{
    uint32_t *numbers = memory_zeroed(job->group.node_count, sizeof *numbers);
    const struct texts *names = app_trace_names(trace, "NODE");
    bool named = trace->node_count > 0 && names && names->count > 0;
    if (named ? match_by_name(trace, names, job, numbers, reporter, error)
              : match_by_order(trace, job, numbers, reporter, error))
        return numbers;
    free(numbers);
    return NULL;
}

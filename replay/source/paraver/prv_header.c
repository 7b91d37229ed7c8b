#include "replay/source/paraver/prv_header.h"

#include "replay/source/paraver/prv_number.h"

#include <string.h>

/* Ten years. It keeps sums of times far from overflow. */
static const uint64_t LONGEST_MS = UINT64_C(3653) * 86400 * 1000;

static bool read_duration(struct app_trace *trace, const char **at)
{
    if (!prv_read_number(at, &trace->end))
        return false;
    /* Paraver takes any other suffix for microseconds. */
    trace->ticks_per_ms = strncmp(*at, "_ns:", 4) == 0 ? 1000000 : strncmp(*at, "_ms:", 4) == 0 ? 1 : 1000;
    if (**at == '_')
        *at += strcspn(*at, ":");
    return trace->end / trace->ticks_per_ms <= LONGEST_MS && prv_read_mark(at, ':');
}

static bool read_nodes(struct app_trace *trace, const char **at)
{
    uint64_t count;
    if (!prv_read_number(at, &count) || count > PRV_MAX_THREADS)
        return false;
    trace->node_count = count;
    if (prv_read_mark(at, '(')) {
        uint64_t cpus;
        for (uint64_t node = 0; node < count; node++)
            if ((node > 0 && !prv_read_mark(at, ',')) || !prv_read_number(at, &cpus))
                return false;
        if (!prv_read_mark(at, ')'))
            return false;
    }
    return prv_read_mark(at, ':');
}

static bool read_application(struct app_trace *trace, const char **at)
{
    uint64_t count;
    if (!prv_read_number(at, &count) || count == 0)
        return false;
    trace->application_count++;
    for (uint64_t task = 1; task <= count; task++) {
        uint64_t threads;
        uint64_t node;
        if (!prv_read_mark(at, task == 1 ? '(' : ',') || !prv_read_number(at, &threads) || threads == 0 ||
            !prv_read_mark(at, ':') || !prv_read_number(at, &node) ||
            (trace->node_count > 0 && (node == 0 || node > trace->node_count)))
            return false;
        trace->thread_count += MIN_OF(threads, (uint64_t)PRV_MAX_THREADS + 1);
        if (trace->thread_count > PRV_MAX_THREADS)
            return false;
        *ARRAY_PUSH(&trace->tasks) =
            (struct app_task){(uint32_t)trace->application_count, (uint32_t)task, (uint32_t)threads};
    }
    return prv_read_mark(at, ')');
}

static bool read_applications(struct app_trace *trace, const char **at)
{
    uint64_t count;
    if (!prv_read_number(at, &count) || count == 0)
        return false;
    const char *start = *at;
    /* Extrae separates applications by commas, and other tools by colons. */
    while (trace->application_count < count)
        if (!(prv_read_mark(at, ':') || prv_read_mark(at, ',')) || !read_application(trace, at))
            return false;
    trace->header_applications = text_format("%.*s", (int)(*at - start), start);
    return true;
}

static bool refuse(const char *line, const char *at, const char *part, struct error *error)
{
    return error_set(error, "the header's %s cannot be read at column %zu, '%.20s'", part,
                     (size_t)(at - line) + 1, at);
}

bool prv_header_parse(struct app_trace *trace, const char *line, struct error *error)
{
    const char *at = strstr(line, "):");
    if (strncmp(line, "#Paraver", strlen("#Paraver")) != 0 || !at)
        return error_set(error, "this is not a Paraver trace, which starts with '#Paraver (DATE):'");
    at += strlen("):");
    if (!read_duration(trace, &at))
        return refuse(line, at, "duration", error);
    if (!read_nodes(trace, &at))
        return refuse(line, at, "list of nodes", error);
    trace->header_head = text_format("%.*s", (int)(at - line), line);
    if (!read_applications(trace, &at))
        return trace->thread_count > PRV_MAX_THREADS
                   ? error_set(error, "the trace has more threads than the limit of %d", PRV_MAX_THREADS)
                   : refuse(line, at, "list of tasks", error);
    trace->header_tail = text_copy(at);
    if (prv_read_mark(&at, ',') || prv_read_mark(&at, ':'))
        at += strspn(at, "0123456789");
    return *at == '\0' || refuse(line, at, "number of communicators", error);
}

#include "common/timeline_name.h"
#include "replay/base/moment.h"
#include "replay/base/os/file.h"
#include "replay/source/line_input.h"
#include "replay/source/marks/marks.h"

#include <inttypes.h>

/* A job script has no step. The search for the region that a mark ends goes back this far. */
#define NO_STEP UINT64_MAX
enum { MOST_OPEN_SEARCHED = 10000 };

enum mark_kind { MARK_BEGIN, MARK_END, MARK_NEXT, MARK_KINDS };

struct mark {
    int64_t time_ms;
    uint64_t step, process;
    size_t order;  /* in which it was read */
    uint32_t host; /* among the reader's */
    uint32_t region;
    enum mark_kind kind;
};

struct host {
    char *name;
    uint32_t node; /* among the job's, or REGION_ALL_NODES if it is none of them */
};

struct recorded_reader {
    struct regions *regions;
    const struct job *job;
    struct reporter *reporter;
    ARRAY(struct host) hosts;
    ARRAY(struct mark) marks;
    ARRAY(const struct mark *) open;
    const struct step *step; /* of the marks that are being paired, if the job has it */
    bool for_whole_step;     /* one node wrote them all */
    size_t stray_ends;
};

/* Whether a file's name, up to the job's id, ends in the node's. Markers leave out the domain. */
static bool names_node(const char *stem, const char *node)
{
    size_t length = strcspn(node, ".");
    size_t stem_length = strlen(stem);
    return stem_length > length && stem[stem_length - length - 1] == '_' &&
           strncmp(stem + stem_length - length, node, length) == 0;
}

/* False if the file is another job's. Without a scheduler the id is 0, and the node must tell. */
static bool find_host(struct recorded_reader *reader, const char *path, uint32_t *index)
{
    const char *name = file_base_name(path);
    const char *last = strrchr(name, '_');
    char *end;
    uint64_t id = last ? strtoull(last + 1, &end, 10) : 0;
    if (!last || end == last + 1 || *end != '.' || (id != reader->job->id && id != 0))
        return false;
    char *stem = text_format("%.*s", (int)(last - name), name);
    struct host host = {stem, REGION_ALL_NODES};
    for (uint32_t i = 0; i < reader->job->group.node_count; i++)
        host.node = names_node(stem, reader->job->nodes[i]) ? i : host.node;
    bool fits = id == reader->job->id || host.node != REGION_ALL_NODES;
    for (*index = 0; fits && *index < reader->hosts.count; ++*index)
        if (strcmp(reader->hosts.items[*index].name, stem) == 0)
            break;
    if (fits && *index == reader->hosts.count)
        *ARRAY_PUSH(&reader->hosts) = host;
    else
        free(stem);
    return fits;
}

/* Returns the label, or NULL if the line is no mark. */
static const char *parse_mark(char *line, struct mark *mark)
{
    static const char *const kinds[MARK_KINDS] = {"begin", "end", "next"};
    char *fields[4];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, ",");
    struct moment moment;
    struct error ignored = {0};
    mark->step = NO_STEP;
    if (!line || !moment_parse(fields[0], &moment, &ignored) || moment.kind != MOMENT_ABSOLUTE ||
        (*fields[2] && !text_to_natural(fields[2], &mark->step)) ||
        !text_to_natural(fields[3], &mark->process))
        return NULL;
    mark->time_ms = moment.ms;
    while (mark->kind < MARK_KINDS && strcmp(kinds[mark->kind], fields[1]) != 0)
        mark->kind++;
    /* Fortran fills a string up with blanks. */
    for (size_t length = strlen(line); length > 0 && line[length - 1] == ' ';)
        line[--length] = '\0';
    return mark->kind < MARK_KINDS ? line + strspn(line, " ") : NULL;
}

static bool read_file(struct recorded_reader *reader, const char *path, uint32_t host, struct error *error)
{
    struct line_input input = {0};
    uint64_t bad_lines = 0;
    uint64_t first_bad = 0;
    bool done = true;
    line_input_open(&input, path);
    /* A last line without an ending is still being written, or was cut short. */
    while (done && line_input_next(&input) && input.terminated) {
        struct mark mark = {.order = reader->marks.count, .host = host};
        char *line = text_format("%.*s", (int)input.length, input.text);
        const char *label = parse_mark(line, &mark);
        done = !label || !*label || regions_number(reader->regions, label, &mark.region, error);
        if (label)
            *ARRAY_PUSH(&reader->marks) = mark;
        else if (*line && bad_lines++ == 0)
            first_bad = input.line;
        free(line);
        if (reader->marks.count > 2 * (size_t)REGIONS_MAX_SPANS)
            done = error_set(error, "there are over %d marks; mark longer regions, or in fewer processes",
                             2 * REGIONS_MAX_SPANS);
    }
    if (input.state == INPUT_FAILED)
        reporter_say(reader->reporter, REPORT_DAMAGE, "cannot read %s: %s", path, input.cause);
    if (bad_lines > 0)
        reporter_say(reader->reporter, REPORT_DAMAGE,
                     "%s:%" PRIu64 ": not a mark; skipped %" PRIu64 " such line%s", path, first_bad,
                     bad_lines, text_plural(bad_lines));
    line_input_close(&input);
    line_input_destroy(&input);
    return done;
}

static int compare_marks(const void *a, const void *b)
{
    const struct mark *x = a;
    const struct mark *y = b;
    if (x->step != y->step)
        return COMPARE(x->step, y->step);
    if (x->host != y->host)
        return COMPARE(x->host, y->host);
    return x->time_ms != y->time_ms ? COMPARE(x->time_ms, y->time_ms) : COMPARE(x->order, y->order);
}

/* The run in which a mark was made: a job script marks before the run's first record. */
static const struct run *run_of(const struct job *job, int64_t time_ms)
{
    const struct run *run = job->runs.items;
    while (run + 1 < job->runs.items + job->runs.count &&
           time_ms > run->to_ms + (run[1].from_ms - run->to_ms) / 2)
        run++;
    return run;
}

/* `end` is NULL for a region that no mark ended: it lasts as long as its step, or its run of the job. */
static bool add_span(struct recorded_reader *reader, const struct mark *begin, const struct mark *end,
                     struct error *error)
{
    const struct job *job = reader->job;
    const struct group *group = reader->step ? &reader->step->group : NULL;
    struct region_span span = {begin->time_ms, run_of(job, begin->time_ms)->to_ms, begin->region,
                               reader->hosts.items[begin->host].node, !end && begin->kind == MARK_BEGIN};
    span.to_ms = end ? end->time_ms : group ? MIN_OF(span.to_ms, group->to_ms) : span.to_ms;
    bool in_script = begin->step >= STEP_INTERACTIVE;
    /* A step that is not selected must not leave a region open in those that are. */
    if (span.to_ms < span.from_ms || (!end && !in_script && !group && job->lacks_steps))
        return true;
    if (reader->for_whole_step && (in_script || (group && group->node_count == job->group.node_count))) {
        span.node = REGION_ALL_NODES;
        return regions_add(reader->regions, span, error);
    }
    if (!reader->for_whole_step || !group)
        return span.node == REGION_ALL_NODES || regions_add(reader->regions, span, error);
    for (size_t i = 0; i < group->lane_count; i++) {
        span.node = (uint32_t)group->lanes[i]->node_index;
        if ((i == 0 || group->lanes[i - 1]->node_index != span.node) &&
            !regions_add(reader->regions, span, error))
            return false;
    }
    return true;
}

static bool ends(const struct mark *end, const struct mark *begin)
{
    if (end->kind == MARK_NEXT)
        return begin->kind == MARK_NEXT;
    return end->region == REGION_UNMARKED || end->region == begin->region;
}

/* Takes the latest open region that a mark ends: its own process's, else with its label another's. */
static const struct mark *take_open(struct recorded_reader *reader, const struct mark *end)
{
    const struct mark **open = reader->open.items;
    size_t count = reader->open.count;
    size_t found = count;
    for (size_t i = count; i-- > 0 && count - i <= MOST_OPEN_SEARCHED;) {
        bool own = open[i]->process == end->process;
        if (!ends(end, open[i]))
            continue;
        if (own || (found == count && end->region != REGION_UNMARKED))
            found = i;
        if (own)
            break;
    }
    if (found == count)
        return NULL;
    const struct mark *begin = open[found];
    memmove(open + found, open + found + 1, (--reader->open.count - found) * sizeof(struct mark *));
    return begin;
}

static bool close_all(struct recorded_reader *reader, struct error *error)
{
    while (reader->open.count > 0)
        if (!add_span(reader, reader->open.items[--reader->open.count], NULL, error))
            return false;
    return true;
}

/* The marks of one step, by node and time. */
static bool pair_marks(struct recorded_reader *reader, const struct mark *first, const struct mark *end,
                       struct error *error)
{
    const struct job *job = reader->job;
    reader->step = NULL;
    for (size_t i = 0; i < job->step_count; i++)
        reader->step = job->steps[i].id == first->step ? &job->steps[i] : reader->step;
    /* A requeued job's script may run on another node each time. */
    reader->for_whole_step = true;
    for (const struct mark *mark = first + 1; mark < end; mark++)
        if (mark->host != mark[-1].host && run_of(job, mark->time_ms) == run_of(job, mark[-1].time_ms))
            reader->for_whole_step = false;
    for (const struct mark *mark = first; mark < end; mark++) {
        const struct mark *begin = mark->kind == MARK_BEGIN ? NULL : take_open(reader, mark);
        reader->stray_ends += mark->kind == MARK_END && !begin;
        if (begin && !add_span(reader, begin, mark, error))
            return false;
        if (mark->kind != MARK_END && mark->region != REGION_UNMARKED)
            *ARRAY_PUSH(&reader->open) = mark;
        bool is_last = mark + 1 == end || mark[1].host != mark->host ||
                       run_of(job, mark[1].time_ms) != run_of(job, mark->time_ms);
        if (is_last && !close_all(reader, error))
            return false;
    }
    return true;
}

bool marks_read_recorded(struct regions *regions, const struct job *job, const struct texts *paths,
                         struct reporter *reporter, struct error *error)
{
    struct recorded_reader reader = {.regions = regions, .job = job, .reporter = reporter};
    bool done = true;
    uint32_t host;
    for (size_t i = 0; done && i < paths->count; i++)
        done =
            !find_host(&reader, paths->items[i], &host) || read_file(&reader, paths->items[i], host, error);
    const struct mark *marks = reader.marks.items;
    memory_sort(reader.marks.items, reader.marks.count, sizeof *marks, compare_marks);
    for (size_t first = 0, end = 0; done && first < reader.marks.count; first = end) {
        while (end < reader.marks.count && marks[end].step == marks[first].step)
            end++;
        done = pair_marks(&reader, marks + first, marks + end, error);
    }
    if (reader.stray_ends > 0)
        reporter_say(reporter, REPORT_WARNING, "ignored %zu mark%s of the end of a region that had not begun",
                     reader.stray_ends, text_plural(reader.stray_ends));
    for (size_t i = 0; i < reader.hosts.count; i++) {
        if (reader.hosts.items[i].node == REGION_ALL_NODES && reader.hosts.count > 1 && !job_is_partial(job))
            reporter_say(reporter, REPORT_WARNING, "%s_%" PRIu64 MARKS_SUFFIX " is of a node without records",
                         reader.hosts.items[i].name, job->id);
        free(reader.hosts.items[i].name);
    }
    free(reader.hosts.items);
    free(reader.marks.items);
    free(reader.open.items);
    return done;
}

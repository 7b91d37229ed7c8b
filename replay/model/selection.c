#include "replay/model/selection.h"

#include "replay/base/hash_table.h"
#include "replay/base/hostlist.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SHARDS = 1000000 };

void selection_destroy(struct selection *selection)
{
    free(selection->jobs.items);
    texts_destroy(&selection->nodes);
    *selection = (struct selection){0};
}

static void add_job(void *context, const struct job_spec *spec)
{
    struct selection *selection = context;
    *ARRAY_PUSH(&selection->jobs) = *spec;
}

bool selection_add_jobs(struct selection *selection, const char *list, struct error *error)
{
    return job_spec_parse_list(list, add_job, selection, error);
}

/* Compares up to the first dot. */
static int compare_hosts(const void *a, const void *b)
{
    const char *x = *(const char *const *)a;
    const char *y = *(const char *const *)b;
    for (; *x == *y && *x && *x != '.'; x++)
        y++;
    return (*x == '.' ? 0 : (unsigned char)*x) - (*y == '.' ? 0 : (unsigned char)*y);
}

bool selection_add_nodes(struct selection *selection, const char *hostlist, struct error *error)
{
    if (!hostlist_expand(hostlist, &selection->nodes, error))
        return false;
    memory_sort(selection->nodes.items, selection->nodes.count, sizeof(char *), compare_hosts);
    return true;
}

void selection_add_node_names(struct selection *selection, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        texts_add(&selection->nodes, names[i]);
    memory_sort(selection->nodes.items, selection->nodes.count, sizeof(char *), compare_hosts);
}

bool selection_wants_node(const struct selection *selection, const char *node)
{
    return selection->nodes.count == 0 ||
           bsearch(&node, selection->nodes.items, selection->nodes.count, sizeof(char *), compare_hosts);
}

bool selection_set_shard(struct selection *selection, const char *text, struct error *error)
{
    char *copy = text_copy(text);
    char *rest = copy;
    uint64_t index = 0;
    uint64_t count = 0;
    bool valid = text_to_natural(strsep(&rest, "/"), &index) && rest && text_to_natural(rest, &count) &&
                 count > 0 && count <= MAX_SHARDS && index <= count;
    free(copy);
    if (!valid)
        return error_set(error, "'%.80s' is not a shard; write I/N with I from 1 to N, such as 3/16", text);
    /* 0/N is N/N, so that job arrays may count from either 0 or 1. */
    selection->shard = (unsigned)(index % count);
    selection->shard_count = (unsigned)count;
    return true;
}

bool selection_may_want_job(const struct selection *selection, uint64_t job)
{
    if (selection->shard_count > 0 && hash_number(0, job) % selection->shard_count != selection->shard)
        return false;
    for (size_t i = 0; i < selection->jobs.count; i++)
        if (selection->jobs.items[i].has_task || job_spec_takes(&selection->jobs.items[i], job))
            return true;
    return selection->jobs.count == 0;
}

bool selection_has_window(const struct selection *selection)
{
    return selection->from.kind != MOMENT_UNSET || selection->to.kind != MOMENT_UNSET;
}

struct job_spec selection_job(const struct selection *selection, size_t index)
{
    struct job_spec spec = selection->jobs.items[index];
    if (!spec.has_step) {
        spec.has_step = selection->has_step;
        spec.step = selection->step;
    }
    return spec;
}

static void describe_steps(const struct selection *selection, struct buffer *text)
{
    enum { MOST_NAMED = 8 };
    if (selection->has_step) {
        buffer_format(text, ", step %s", step_name(selection->step).text);
        return;
    }
    size_t named = 0;
    for (const struct job_spec *spec = selection->jobs.items;
         spec < selection->jobs.items + selection->jobs.count; spec++)
        if (spec->has_step && ++named <= MOST_NAMED)
            buffer_format(text, ", step %s",
                          selection->jobs.count > 1 ? job_spec_name(spec).text : step_name(spec->step).text);
    if (named > MOST_NAMED)
        buffer_format(text, " and %zu more", named - MOST_NAMED);
}

static struct phrase describe_moment(struct moment moment)
{
    return moment.kind == MOMENT_RELATIVE ? quantity_duration(moment.ms) : quantity_date(moment.ms);
}

char *selection_describe(const struct selection *selection)
{
    struct buffer text = {0};
    describe_steps(selection, &text);
    if (selection->has_app)
        buffer_format(&text, ", application %" PRIu64, selection->app);
    if (selection->nodes.count > 0) {
        size_t count = selection->nodes.count;
        const char **names =
            memcpy(memory_zeroed(count, sizeof *names), selection->nodes.items, count * sizeof *names);
        count = text_sort_distinct(names, count);
        char *list = hostlist_brief(names, count);
        buffer_format(&text, ", node%s %s", text_plural(count), list);
        free(list);
        free(names);
    }
    if (selection->from.kind != MOMENT_UNSET)
        buffer_format(&text, ", from %s", describe_moment(selection->from).text);
    if (selection->to.kind != MOMENT_UNSET)
        buffer_format(&text, "%s to %s", selection->from.kind == MOMENT_UNSET ? ", up" : "",
                      describe_moment(selection->to).text);
    char *words = text_copy(text.data ? text.data + strlen(", ") : "");
    free(text.data);
    return words;
}

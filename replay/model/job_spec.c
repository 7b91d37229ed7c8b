#include "replay/model/job_spec.h"

#include "replay/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Tasks with a stride, as in [0-15:4], get a spec each. */
enum { MOST_STRIDED_TASKS = 10000 };

struct spec_receiver {
    void (*receive)(void *context, const struct job_spec *spec);
    void *context;
};

/* eacct's short names come after ours, so that step_name finds ours. */
static const struct {
    const char *name;
    uint32_t step;
} named_steps[] = {
    {"batch", STEP_BATCH}, {"interactive", STEP_INTERACTIVE}, {"none", STEP_NONE}, {"sb", STEP_BATCH}};

bool step_parse(const char *text, uint32_t *step, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(named_steps); i++) {
        if (strcasecmp(text, named_steps[i].name) == 0) {
            *step = named_steps[i].step;
            return true;
        }
    }
    uint64_t number;
    if (!text_to_natural(text, &number) || (number > UINT32_MAX && number < (uint64_t)INT32_MIN))
        return error_set(error, "'%.80s' is not a step; write a number, batch or interactive", text);
    *step = (uint32_t)number;
    return true;
}

struct phrase step_name(uint32_t step)
{
    struct phrase phrase;
    for (size_t i = 0; i < COUNT_OF(named_steps); i++) {
        if (step == named_steps[i].step) {
            snprintf(phrase.text, sizeof phrase.text, "%s", named_steps[i].name);
            return phrase;
        }
    }
    snprintf(phrase.text, sizeof phrase.text, "%" PRIu32, step);
    return phrase;
}

bool job_spec_parse(const char *text, struct job_spec *spec, struct error *error)
{
    char *copy = text_copy(text);
    char *step = copy;
    char *task = strsep(&step, ".");
    const char *job = strsep(&task, "_");
    *spec = (struct job_spec){.has_task = task != NULL, .has_step = step != NULL};
    bool valid = text_to_natural(job, &spec->job) && (!task || text_to_natural(task, &spec->task));
    if (!valid)
        error_format(error, "'%.80s' is not a job; write 1234, 1234.0, 1234.batch or 1234_5", text);
    valid = valid && (!step || step_parse(step, &spec->step, error));
    free(copy);
    return valid;
}

/* FIRST or FIRST-LAST. */
static bool parse_range(char *text, uint64_t *first, uint64_t *further)
{
    uint64_t last;
    if (!text_to_natural(strsep(&text, "-"), first) ||
        (text && (!text_to_natural(text, &last) || last < *first)))
        return false;
    *further = text ? last - *first : 0;
    return true;
}

/* FIRST[-LAST[:STRIDE]], as sbatch --array has it. */
static bool parse_task_range(char *text, struct job_spec spec, const struct spec_receiver *to)
{
    uint64_t stride = 1;
    if (!parse_range(strsep(&text, ":"), &spec.task, &spec.further) ||
        (text && !text_to_natural(text, &stride)) || stride == 0 ||
        (stride > 1 && spec.further / stride >= MOST_STRIDED_TASKS))
        return false;
    uint64_t count = stride > 1 ? spec.further / stride + 1 : 1;
    spec.further = stride > 1 ? 0 : spec.further;
    for (; count > 0; count--, spec.task += stride)
        to->receive(to->context, &spec);
    return true;
}

static bool parse_tasks(char *text, struct job_spec spec, const struct spec_receiver *to)
{
    if (strcmp(text, "*") == 0) {
        spec.further = UINT64_MAX;
        to->receive(to->context, &spec);
        return true;
    }
    if (*text == '[' && text_ends_with(text, "]")) {
        text++;
        text[strlen(text) - 1] = '\0';
        /* squeue prints the limit on running tasks after them: [1-9%2]. */
        text[strcspn(text, "%")] = '\0';
    }
    bool valid = true;
    while (text && valid)
        valid = parse_task_range(strsep(&text, ","), spec, to);
    return valid;
}

static bool parse_item(const char *text, const struct spec_receiver *to, struct error *error)
{
    char *copy = text_copy(text);
    char *step = copy;
    char *tasks = strsep(&step, ".");
    char *job = strsep(&tasks, "_");
    struct job_spec spec = {.has_task = tasks != NULL, .has_step = step != NULL};
    struct error step_error = {0};
    bool has_valid_step = !step || step_parse(step, &spec.step, &step_error);
    bool valid = tasks ? text_to_natural(job, &spec.job) && parse_tasks(tasks, spec, to)
                       : parse_range(job, &spec.job, &spec.further);
    if (valid && !tasks)
        to->receive(to->context, &spec);
    free(copy);
    if (!valid)
        return error_set(error,
                         "'%.80s' is not a job; write 1234, 1234.0, 1234.batch or 1234_5, or for several "
                         "100-120, '1234_*' or '1234_[1-5]'",
                         text);
    return has_valid_step || error_set(error, "%s", step_error.text);
}

bool job_spec_parse_list(const char *list, void (*receive)(void *context, const struct job_spec *spec),
                         void *context, struct error *error)
{
    for (;; list++) {
        size_t length = 0;
        for (bool in_brackets = false; list[length] && (in_brackets || list[length] != ','); length++)
            in_brackets = list[length] == '[' || (in_brackets && list[length] != ']');
        char *item = text_format("%.*s", (int)length, list);
        bool valid = parse_item(item, &(struct spec_receiver){receive, context}, error);
        free(item);
        list += length;
        if (!valid || !*list)
            return valid;
    }
}

struct phrase job_spec_name(const struct job_spec *spec)
{
    struct buffer text = {0};
    buffer_format(&text, "%" PRIu64, spec->job);
    if (spec->has_task && spec->further == UINT64_MAX)
        buffer_put(&text, "_*");
    else if (spec->has_task && spec->further > 0)
        buffer_format(&text, "_[%" PRIu64 "-%" PRIu64 "]", spec->task, spec->task + spec->further);
    else if (spec->has_task)
        buffer_format(&text, "_%" PRIu64, spec->task);
    else if (spec->further > 0)
        buffer_format(&text, "-%" PRIu64, spec->job + spec->further);
    if (spec->has_step)
        buffer_format(&text, ".%s", step_name(spec->step).text);
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.63s", text.data);
    free(text.data);
    return phrase;
}

bool job_spec_takes(const struct job_spec *spec, uint64_t number)
{
    uint64_t first = spec->has_task ? spec->task : spec->job;
    return number >= first && number - first <= spec->further;
}

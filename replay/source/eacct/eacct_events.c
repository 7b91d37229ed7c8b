#include "replay/source/eacct/eacct_events.h"

#include "replay/base/os/file.h"
#include "replay/model/event_cursor.h"

#include <inttypes.h>
#include <strings.h>

/* The columns, counted from the right: the time before them takes one word or two. */
enum { WORD_NODE = 1, WORD_VALUE, WORD_STEP, WORD_JOB, WORD_TYPE, LEAST_WORDS = 7, MOST_WORDS = 8 };

/* eacct's names, where they differ from those of event_types in more than their case. */
static const struct {
    const char *name, *ours;
} spellings[] = {
    {"PERF_PENALTY", "performance_penalty"},
    {"PERF_PENALTY_AVG", "performance_penalty_avg"},
    {"GPU_PERF_PENALTY", "gpu_performance_penalty"},
    {"GPU_PERF_PENALTY_AVG", "gpu_performance_penalty_avg"},
    {"COMP_PHASE", "time_compute"},
    {"MPI_PHASE", "time_mpi"},
    {"IO_PHASE", "time_io"},
    {"CPU_BUSY_WAITING", "time_busy_waiting"},
    {"CPU-GPU_PHASE", "time_cpu_gpu"},
    {"CPU_BOUND", "time_cpu_bound"},
    {"MEM_BOUND", "time_memory_bound"},
    {"MIX_COMP", "time_mixed"},
};

static bool parse_type(char *word, uint64_t *type)
{
    const char *name = word;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(word, spellings[i].name) == 0)
            name = spellings[i].ours;
    for (size_t i = 0; i < event_type_count; i++) {
        if (strcasecmp(name, event_types[i].name) == 0) {
            *type = event_types[i].type;
            return true;
        }
    }
    char *number = word;
    return strcmp(strsep(&number, "("), "unknown") == 0 && number &&
           text_to_natural(strsep(&number, ")"), type);
}

static bool parse_value(const char *word, int64_t *value)
{
    uint64_t size;
    if (!text_to_natural(word + (*word == '-'), &size) || size > INT64_MAX)
        return false;
    *value = *word == '-' ? -(int64_t)size : (int64_t)size;
    return true;
}

/* Unix seconds, or a local date and time. */
static bool parse_time(char *const *words, size_t count, int64_t *time_ms)
{
    uint64_t seconds;
    if (count == 1) {
        bool valid = text_to_natural(words[0], &seconds) && seconds <= TIME_MAX_MS / 1000;
        *time_ms = valid ? (int64_t)seconds * 1000 : 0;
        return valid;
    }
    char *text = text_format("%sT%s", words[0], words[1]);
    struct moment moment = {0};
    struct error ignored;
    bool valid = moment_parse(text, &moment, &ignored) && moment.kind == MOMENT_ABSOLUTE;
    free(text);
    *time_ms = moment.ms;
    return valid;
}

static bool parse_event(char **words, size_t count, struct lane_key *key, struct event *event)
{
    if (count < LEAST_WORDS || count > MOST_WORDS)
        return false;
    char **end = words + count;
    int64_t step = 0;
    bool valid = parse_time(words + 1, count - WORD_TYPE - 1, &event->time_ms) &&
                 parse_type(end[-WORD_TYPE], &event->type) && text_to_natural(end[-WORD_JOB], &key->job) &&
                 parse_value(end[-WORD_STEP], &step) && parse_value(end[-WORD_VALUE], &event->value);
    key->step = (uint32_t)step;
    key->node = end[-WORD_NODE];
    return valid;
}

static size_t split_words(char *line, char *words[MOST_WORDS + 1])
{
    size_t count = 0;
    for (char *word; count <= MOST_WORDS && (word = strsep(&line, " \t\r"));)
        if (*word)
            words[count++] = word;
    return count;
}

bool eacct_events_load(const char *path, struct dataset *dataset, struct error *error)
{
    struct buffer content = {0};
    bool done = file_read(path, EACCT_EVENTS_MAX_BYTES, &content, error);
    uint64_t number = 0;
    uint64_t skipped = 0;
    uint64_t first_skipped = 0;
    for (char *rest = content.data; done && rest;) {
        char *words[MOST_WORDS + 1];
        size_t count = split_words(strsep(&rest, "\n"), words);
        number++;
        /* EAR 5.0 puts colour codes before the header, and ends with a legend of them. */
        if (count == 0 || *words[0] == '\033' || strncmp(words[0], "Event", strlen("Event")) == 0)
            continue;
        struct lane_key key = {0};
        struct event event = {0};
        struct lane *lane = NULL;
        /* A last line without its end may have lost part of the node's name. */
        if (rest && parse_event(words, count, &key, &event))
            done = dataset_lane(dataset, &key, ORIGIN_EACCT, &lane, error);
        else if (skipped++ == 0)
            first_skipped = number;
        if (lane) {
            struct record record;
            event_to_record(&event, &record);
            dataset_add(dataset, lane, RECORD_EVENT, &record, 0);
        }
    }
    if (skipped > 0)
        reporter_say(dataset->reporter, REPORT_DAMAGE,
                     "%s: skipped %" PRIu64
                     " line%s of eacct's that held no event, the first at line %" PRIu64,
                     file_base_name(path), skipped, text_plural(skipped), first_skipped);
    free(content.data);
    return done;
}

#include "replay/source/system/lustre_log.h"

#include "common/record.h"
#include "replay/base/text.h"
#include "replay/source/line_input.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MAX_BYTES = 1 << 30, MAX_OSTS = 1 << 17, MAX_READINGS = 1 << 18, MAX_WORDS = 8, ADDRESS_BYTES = 64 };
enum { DF_NAME, DF_TOTAL, DF_USED, DF_AVAILABLE, DF_PERCENT, DF_MOUNT, DF_STATE };
enum { DL_NUMBER, DL_STATE, DL_TYPE, DL_NAME, DL_UUID, DL_REFERENCES, DL_ADDRESS };

/* A line about an OST. */
struct ost {
    struct lustre_name name;
    size_t order;
    bool answered, degraded;
    struct ost_space space;
    char mount[LUSTRE_MOUNT_BYTES], server[ADDRESS_BYTES];
};

struct lustre_parse {
    struct lustre_log *log;
    enum lustre_command command;
    int64_t time_s;
    ARRAY(struct ost) osts;              /* of the current reading */
    char file_system[LUSTRE_NAME_BYTES]; /* the last one named */
    bool in_inodes, seen_inodes;
};

static double fullness(const struct ost_space *space)
{
    return space->used_kib / space->total_kib;
}

static void sum_space(struct lustre_reading *reading, const struct ost *osts, size_t count)
{
    for (const struct ost *ost = osts; ost < osts + count; ost++) {
        reading->degraded_osts += ost->degraded;
        if (!ost->answered)
            continue;
        if (reading->osts == 0 || fullness(&ost->space) < fullness(&reading->least_full))
            reading->least_full = ost->space;
        if (reading->osts == 0 || fullness(&ost->space) > fullness(&reading->most_full))
            reading->most_full = ost->space;
        reading->osts++;
        reading->used_kib += ost->space.used_kib;
        reading->total_kib += ost->space.total_kib;
        memcpy(reading->mount, ost->mount, sizeof reading->mount);
    }
}

static int compare_servers(const void *a, const void *b)
{
    return strcmp(((const struct ost *)a)->server, ((const struct ost *)b)->server);
}

static void count_servers(struct lustre_reading *reading, struct ost *osts, size_t count)
{
    memory_sort(osts, count, sizeof *osts, compare_servers);
    unsigned *servers_with = memory_zeroed(count + 1, sizeof(unsigned)); /* by their number of OSTs */
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || compare_servers(&osts[first], &osts[end]) != 0) {
            servers_with[end - first]++;
            first = end;
        }
    }
    reading->osts = (unsigned)count;
    for (unsigned load = 1; load <= count; load++)
        if (servers_with[load] > servers_with[reading->usual_osts])
            reading->usual_osts = load;
    for (unsigned load = reading->usual_osts + 1; load <= count; load++) {
        reading->overloaded_servers += servers_with[load];
        reading->overloaded_osts += servers_with[load] * load;
    }
    free(servers_with);
}

static int compare_names(const struct ost *a, const struct ost *b)
{
    int order = strcmp(a->name.file_system, b->name.file_system);
    return order ? order : COMPARE(a->name.index, b->name.index);
}

static int compare_osts(const void *a, const void *b)
{
    int order = compare_names(a, b);
    return order ? order : COMPARE(((const struct ost *)a)->order, ((const struct ost *)b)->order);
}

/* A file system that is mounted twice is listed twice. The last line about an OST counts. */
static size_t drop_repeats(struct ost *osts, size_t count)
{
    memory_sort(osts, count, sizeof *osts, compare_osts);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || compare_names(&osts[i], &osts[i + 1]) != 0)
            osts[kept++] = osts[i];
    return kept;
}

static bool end_reading(struct lustre_parse *parse, struct error *error)
{
    struct ost *osts = parse->osts.items;
    size_t count = drop_repeats(osts, parse->osts.count);
    parse->osts.count = 0;
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end < count && strcmp(osts[first].name.file_system, osts[end].name.file_system) == 0)
            continue;
        if (parse->log->count == MAX_READINGS)
            return error_set(error, "there are more than %d readings; give only the days that matter",
                             MAX_READINGS);
        struct lustre_reading *reading = ARRAY_PUSH(parse->log);
        *reading = (struct lustre_reading){.time_s = parse->time_s};
        memcpy(reading->file_system, osts[first].name.file_system, sizeof reading->file_system);
        if (parse->command == LUSTRE_LFS_DF)
            sum_space(reading, osts + first, end - first);
        else
            count_servers(reading, osts + first, end - first);
        first = end;
    }
    return true;
}

static bool add_ost(struct lustre_parse *parse, struct ost *ost, struct error *error)
{
    if (parse->osts.count == MAX_OSTS)
        return error_set(error, "a reading has more than %d OSTs; put a line 'BEGIN SECONDS' before each",
                         MAX_OSTS);
    ost->order = parse->osts.count;
    *ARRAY_PUSH(&parse->osts) = *ost;
    return true;
}

/* KiB, or a size as `lfs df -h` prints it. */
static bool parse_kib(const char *text, double *kib, struct error *error)
{
    static const char units[] = "KMGTPE";
    char *end;
    *kib = strtod(text, &end);
    const char *unit = *end && !end[1] ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit)
        *kib = round(ldexp(*kib, 10 * (int)(unit - units)));
    size_t digits = strspn(text, unit ? "0123456789." : "0123456789");
    return (digits > 0 && text + digits == end && (unit || !*end) && *kib < 0x1p53) ||
           error_set(error, "'%.80s' is not a size, such as 90767651352 or 84.5T", text);
}

static bool read_df_line(struct lustre_parse *parse, char **words, size_t count, struct error *error)
{
    struct ost ost = {0};
    if (count > 1 && strcasecmp(words[DF_NAME], "UUID") == 0)
        parse->seen_inodes |= parse->in_inodes = strcasecmp(words[DF_TOTAL], "Inodes") == 0;
    if (parse->in_inodes || !lustre_name_parse(words[DF_NAME], &ost.name))
        return true;
    /* A target that does not answer is listed without its file system, and with a colon and a reason. */
    if (*ost.name.file_system)
        memcpy(parse->file_system, ost.name.file_system, sizeof parse->file_system);
    memcpy(ost.name.file_system, parse->file_system, sizeof parse->file_system);
    if (!ost.name.is_ost || !*ost.name.file_system)
        return true;
    ost.degraded = strchr(words[DF_NAME], ':') || (count > 1 && *words[1] == ':');
    if (ost.degraded)
        return add_ost(parse, &ost, error);
    if (count <= DF_MOUNT)
        return error_set(error, "an OST's line has %zu columns, where `lfs df` prints 6", count);
    if (!parse_kib(words[DF_TOTAL], &ost.space.total_kib, error) ||
        !parse_kib(words[DF_USED], &ost.space.used_kib, error))
        return false;
    if (ost.space.used_kib > ost.space.total_kib)
        return error_set(error, "an OST of size %.40s cannot have %.40s in use", words[DF_TOTAL],
                         words[DF_USED]);
    ost.space.index = ost.name.index;
    ost.answered = ost.space.total_kib > 0;
    ost.degraded = !ost.answered || (count > DF_STATE && strpbrk(words[DF_STATE], "DR"));
    snprintf(ost.mount, sizeof ost.mount, "%.*s", (int)strcspn(words[DF_MOUNT], "["), words[DF_MOUNT]);
    return add_ost(parse, &ost, error);
}

/* A client has an osc for each OST, and a metadata server an osp. */
static bool read_dl_line(struct lustre_parse *parse, char **words, size_t count, struct error *error)
{
    struct ost ost = {0};
    if (count <= DL_NAME || strcasecmp(words[DL_STATE], "UP") != 0 ||
        (strcasecmp(words[DL_TYPE], "osc") != 0 && strcasecmp(words[DL_TYPE], "osp") != 0) ||
        !lustre_name_parse(words[DL_NAME], &ost.name) || !ost.name.is_ost)
        return true;
    if (count <= DL_ADDRESS || !strchr(words[DL_ADDRESS], '@'))
        return error_set(error, "an OST's line lacks its server's address, which `lctl dl` prints with -t");
    snprintf(ost.server, sizeof ost.server, "%s", words[DL_ADDRESS]);
    return add_ost(parse, &ost, error);
}

static bool read_line(struct lustre_parse *parse, char *line, struct error *error)
{
    char *words[MAX_WORDS];
    size_t count = 0;
    for (char *word; count < MAX_WORDS && (word = strtok_r(line, " \t\r", &line));)
        words[count++] = word;
    if (count == 0)
        return true;
    if (strcasecmp(words[0], "BEGIN") != 0)
        return (parse->command == LUSTRE_LFS_DF ? read_df_line : read_dl_line)(parse, words, count, error);
    uint64_t time_s;
    if (count < 2 || !text_to_natural(words[1], &time_s) || time_s == 0 || time_s > TIME_MAX_MS / 1000)
        return error_set(error, "BEGIN must be followed by Unix seconds, as `date +%%s` prints them");
    if (!end_reading(parse, error))
        return false;
    parse->time_s = (int64_t)time_s;
    parse->in_inodes = false;
    *parse->file_system = '\0';
    return true;
}

static bool read_lines(struct lustre_parse *parse, struct line_input *input, const char *path,
                       struct reporter *reporter, struct error *error)
{
    struct buffer line = {0};
    uint64_t bytes = 0;
    bool done = true;
    while (done && line_input_next(input)) {
        line.size = 0;
        buffer_append(&line, input->text, input->length);
        bytes += input->length + 1;
        done = bytes <= MAX_BYTES ? read_line(parse, line.data, error)
                                  : error_set(error, "the text is longer than 1 GiB; split the file");
    }
    free(line.data);
    /* The part of a reading before a cut would pass for a file system with fewer OSTs. */
    bool is_cut = input->state == INPUT_CUT || (!done && !input->terminated && input->state == INPUT_ENDED);
    if (is_cut && parse->time_s > 0 && parse->log->count > 0) {
        reporter_say(reporter, REPORT_DAMAGE,
                     "%s:%" PRIu64 ": the file is cut short; its last reading is left out", path,
                     input->line);
        *error = (struct error){0};
        return true;
    }
    if (done && input->state != INPUT_ENDED)
        return error_set(error, "cannot read %s: %s", path,
                         input->state == INPUT_CUT ? "it is cut short" : input->cause);
    return (done && end_reading(parse, error)) ||
           error_set(error, "%s:%" PRIu64 ": %s", path, input->line, error->text);
}

bool lustre_log_read(struct lustre_log *log, const char *path, enum lustre_command command,
                     struct reporter *reporter, struct error *error)
{
    struct lustre_parse parse = {.log = log, .command = command};
    struct line_input input = {0};
    size_t before = log->count;
    line_input_open(&input, path);
    bool done = read_lines(&parse, &input, path, reporter, error);
    line_input_close(&input);
    line_input_destroy(&input);
    free(parse.osts.items);
    if (done && log->count == before)
        return error_set(error, "%s lists no OST%s; it should hold what `%s` printed", path,
                         parse.seen_inodes ? "'s space, only inodes" : "",
                         command == LUSTRE_LFS_DF ? "lfs df" : "lctl dl -t");
    return done;
}

#include "replay/source/system/file_system.h"

#include "replay/base/quantity.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NAMES_LISTED = 20 };

bool file_system_is_given(const struct file_system_inputs *inputs)
{
    return inputs->series.count + inputs->fullness.count + inputs->maps.count > 0;
}

static bool is_mounted_at(const struct lustre_reading *reading, const char *mount)
{
    size_t length = strlen(reading->mount);
    return length > 0 && strncmp(reading->mount, mount, length) == 0 &&
           (!mount[length] || strcmp(mount + length, "/") == 0);
}

/* NULL if `lfs df` shows none there. */
static const char *name_at_mount(const struct lustre_log *fullness, const char *mount)
{
    for (size_t i = 0; mount && i < fullness->count; i++)
        if (is_mounted_at(&fullness->items[i], mount))
            return fullness->items[i].file_system;
    return NULL;
}

static void append_names(struct error *error, const struct lustre_log *log)
{
    struct texts names = {0};
    for (size_t i = 0; i < log->count && names.count < MOST_NAMES_LISTED; i++) {
        const struct lustre_reading *reading = &log->items[i];
        if (!texts_add_once(&names, reading->file_system))
            continue;
        error_append(error, "%s %s", names.count > 1 ? "," : "", reading->file_system);
        if (*reading->mount)
            error_append(error, " (%s)", reading->mount);
    }
    texts_destroy(&names);
}

static bool choose_name(struct file_system *file_system, const char *asked, const char *likely_mount,
                        struct error *error)
{
    const struct lustre_log *log =
        file_system->fullness.count > 0 ? &file_system->fullness : &file_system->map;
    const char *of_series = *file_system->series.file_system ? file_system->series.file_system : NULL;
    const char *name = name_at_mount(log, asked);
    name = name ? name : asked;
    if (name && of_series && strcmp(name, of_series) != 0)
        return error_usage(error, "--file-system is %.80s, but --fs-series is of %s", name, of_series);
    name = name ? name : of_series ? of_series : name_at_mount(log, likely_mount);
    for (size_t i = 1; !name && i < log->count; i++) {
        if (strcmp(log->items[i].file_system, log->items[0].file_system) != 0) {
            error_format(error, "choose the job's file system with --file-system; the files list");
            error->usage = true;
            append_names(error, log);
            return false;
        }
    }
    snprintf(file_system->name, sizeof file_system->name, "%s",
             name             ? name
             : log->count > 0 ? log->items[0].file_system
                              : "");
    return true;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct lustre_reading *)a)->time_s, ((const struct lustre_reading *)b)->time_s);
}

static bool keep_only(struct lustre_log *log, const char *name, const char *option, struct error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < log->count; i++)
        if (strcmp(log->items[i].file_system, name) == 0)
            log->items[kept++] = log->items[i];
    if (kept == 0 && log->count > 0) {
        error_format(error, "%s has nothing on the file system %s; it lists", option, name);
        append_names(error, log);
        return false;
    }
    log->count = kept;
    memory_sort(log->items, kept, sizeof *log->items, compare_times);
    if (kept > 1 && log->items[0].time_s == 0)
        return error_set(error,
                         "%s has several readings of %s, and one has no time; put a line "
                         "'BEGIN SECONDS' before each",
                         option, name);
    return true;
}

bool file_system_open(struct file_system *file_system, const struct file_system_inputs *inputs,
                      const char *likely_mount, struct reporter *reporter, struct error *error)
{
    *file_system = (struct file_system){0};
    if (!file_system_is_given(inputs))
        return !inputs->name ||
               error_usage(error, "--file-system goes with --fs-series, --ost-fullness or --ost-map");
    for (size_t i = 0; i < inputs->series.count; i++)
        if (!fs_series_add(&file_system->series, inputs->series.items[i], error))
            return false;
    for (size_t i = 0; i < inputs->fullness.count; i++)
        if (!lustre_log_read(&file_system->fullness, inputs->fullness.items[i], LUSTRE_LFS_DF, reporter,
                             error))
            return false;
    for (size_t i = 0; i < inputs->maps.count; i++)
        if (!lustre_log_read(&file_system->map, inputs->maps.items[i], LUSTRE_LCTL_DL, reporter, error))
            return false;
    return choose_name(file_system, inputs->name, likely_mount, error) &&
           keep_only(&file_system->fullness, file_system->name, "--ost-fullness", error) &&
           keep_only(&file_system->map, file_system->name, "--ost-map", error);
}

void file_system_close(struct file_system *file_system)
{
    fs_series_destroy(&file_system->series);
    free(file_system->fullness.items);
    free(file_system->map.items);
}

static void add_name_facts(const struct file_system *file_system, struct facts *facts)
{
    if (*file_system->name && !facts_find(facts, KEY_FS_NAME))
        facts_add_text(facts, KEY_FS_NAME, file_system->name);
}

void file_system_add_load(struct file_system *file_system, int64_t from_ms, int64_t to_ms,
                          struct facts *facts, struct reporter *reporter)
{
    struct fs_series *series = &file_system->series;
    if (series->files.count == 0)
        return;
    if (fs_series_describe(series, from_ms, to_ms, facts, reporter)) {
        add_name_facts(file_system, facts);
    } else if (!file_system->warned_of_series) {
        file_system->warned_of_series = true;
        reporter_say(reporter, REPORT_WARNING, "--fs-series has no samples from %s to %s",
                     quantity_date(from_ms).text, quantity_date(to_ms).text);
    }
}

static const struct lustre_reading *reading_before(const struct lustre_log *log, int64_t time_s)
{
    const struct lustre_reading *reading = log->items;
    while (reading + 1 < log->items + log->count && reading[1].time_s < time_s)
        reading++;
    return reading;
}

struct ost_keys {
    enum key percent, kib, name, id;
};

#define OST_KEYS(WHICH)                                                              \
    (struct ost_keys)                                                                \
    {                                                                                \
        KEY_FSHEALTH_OST_##WHICH##_FULL_PCT, KEY_FSHEALTH_OST_##WHICH##_FULL_KIB,    \
            KEY_FSHEALTH_OST_##WHICH##_FULL_NAME, KEY_FSHEALTH_OST_##WHICH##_FULL_ID \
    }

static void add_ost_facts(const struct ost_space *ost, struct ost_keys keys, struct facts *facts)
{
    char name[16];
    snprintf(name, sizeof name, "OST%04x", ost->index);
    facts_add_figure(facts, keys.percent, 100 * ost->used_kib / ost->total_kib);
    facts_add_integer(facts, keys.kib, (int64_t)ost->used_kib);
    facts_add_text(facts, keys.name, name);
    facts_add_integer(facts, keys.id, ost->index);
}

static void add_fullness_facts(const struct lustre_reading *reading, int64_t time_s, struct facts *facts)
{
    facts_add_integer(facts, KEY_FSHEALTH_OST_COUNT, reading->osts);
    facts_add_integer(facts, KEY_FSHEALTH_OST_DEGRADED_COUNT, reading->degraded_osts);
    if (reading->osts > 0) {
        facts_add_figure(facts, KEY_FSHEALTH_OST_AVG_FULL_PCT, 100 * reading->used_kib / reading->total_kib);
        facts_add_integer(facts, KEY_FSHEALTH_OST_AVG_FULL_KIB, (int64_t)(reading->used_kib / reading->osts));
        add_ost_facts(&reading->least_full, OST_KEYS(LEAST), facts);
        add_ost_facts(&reading->most_full, OST_KEYS(MOST), facts);
    }
    if (reading->time_s > 0)
        facts_add_integer(facts, KEY_FSHEALTH_OST_FULLNESS_LEAD_SECS, time_s - reading->time_s);
}

static void add_failover_facts(const struct lustre_reading *reading, int64_t time_s, struct facts *facts)
{
    double osts = reading->overloaded_osts;
    double each = osts > 0 ? osts / reading->overloaded_servers : 0;
    if (!facts_find(facts, KEY_FSHEALTH_OST_COUNT))
        facts_add_integer(facts, KEY_FSHEALTH_OST_COUNT, reading->osts);
    facts_add_integer(facts, KEY_FSHEALTH_OST_OVERLOADED_OSS_COUNT, reading->overloaded_servers);
    facts_add_integer(facts, KEY_FSHEALTH_OST_OVERLOADED_OST_COUNT, reading->overloaded_osts);
    facts_add_figure(facts, KEY_FSHEALTH_OST_OVERLOADED_PCT, 100 * osts / reading->osts);
    facts_add_figure(facts, KEY_FSHEALTH_OST_AVG_OVERLOADED_OST_PER_OSS, each);
    facts_add_figure(facts, KEY_FSHEALTH_OST_AVG_OVERLOADED_OVERLOAD_FACTOR,
                     fmax(1, each / reading->usual_osts));
    if (reading->time_s > 0)
        facts_add_integer(facts, KEY_FSHEALTH_OST_FAILURES_LEAD_SECS, time_s - reading->time_s);
}

void file_system_add_health(const struct file_system *file_system, int64_t time_ms, struct facts *facts)
{
    int64_t time_s = time_ms / 1000;
    const struct lustre_log *log = file_system->map.count > 0 ? &file_system->map : &file_system->fullness;
    if (log->count == 0)
        return;
    add_name_facts(file_system, facts);
    if (file_system->fullness.count > 0)
        add_fullness_facts(reading_before(&file_system->fullness, time_s), time_s, facts);
    const struct lustre_reading *reading = reading_before(log, time_s);
    if (file_system->map.count > 0)
        add_failover_facts(reading, time_s, facts);
    facts_add_integer(facts, KEY_FSHEALTH_OST_REQUESTED_TIMESTAMP, time_s);
    if (reading->time_s > 0)
        facts_add_integer(facts, KEY_FSHEALTH_OST_ACTUAL_TIMESTAMP, reading->time_s);
    if (reading + 1 < log->items + log->count)
        facts_add_integer(facts, KEY_FSHEALTH_OST_NEXT_TIMESTAMP, reading[1].time_s);
}

void file_system_check_age(struct file_system *file_system, int64_t time_ms, double limit_s,
                           struct reporter *reporter)
{
    const struct lustre_log *logs[] = {&file_system->fullness, &file_system->map};
    for (size_t i = 0; i < COUNT_OF(logs) && !file_system->warned_of_age; i++) {
        int64_t reading_ms = logs[i]->count > 0 ? reading_before(logs[i], time_ms / 1000)->time_s * 1000 : 0;
        file_system->warned_of_age = reading_ms > 0 && fabs((double)(time_ms - reading_ms)) > limit_s * 1000;
        if (file_system->warned_of_age)
            reporter_say(reporter, REPORT_WARNING, "the OSTs' state for %s comes from a reading of %s",
                         quantity_date(time_ms).text, quantity_date(reading_ms).text);
    }
}

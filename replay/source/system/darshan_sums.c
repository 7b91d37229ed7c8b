#include "replay/source/system/darshan_sums.h"

#include "replay/model/job/access_sizes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum direction { READ, WRITE, DIRECTIONS };
enum { MAX_MODULES = 64 };

/* The POSIX counters that get statistics. The first two are in the order of the directions. */
static const char *const counters[] = {
    "bytes_read",  "bytes_written",    "reads",           "writes",    "f_meta_time",
    "f_read_time", "f_write_time",     "opens",           "seq_reads", "seq_writes",
    "stats",       "file_not_aligned", "mem_not_aligned",
};

/* Darshan's counters are whole numbers, except those whose names start with F_. Long double holds both
 * exactly. */
struct statistic {
    long double total, min, max;
    int64_t count;
};

struct mount_traffic {
    size_t mount; /* SIZE_MAX for files on none, such as <STDOUT> */
    long double bytes[DIRECTIONS];
};

struct module {
    char name[32];
    long double bytes[DIRECTIONS];
    int64_t files[DIRECTIONS];
    ARRAY(struct mount_traffic) mounts; /* in the order in which they were met */
};

struct darshan_sums {
    struct texts mounts;
    struct module modules[MAX_MODULES];
    size_t module_count;
    struct statistic posix[COUNT_OF(counters) + ACCESS_BINS]; /* the counters, and then the access sizes */
    double total_bytes, rate_mibs, unique_s, shared_s;
};

struct darshan_sums *darshan_sums_create(void)
{
    struct darshan_sums *sums = memory_zeroed(1, sizeof *sums);
    sums->total_bytes = NAN;
    return sums;
}

void darshan_sums_destroy(struct darshan_sums *sums)
{
    for (size_t i = 0; i < sums->module_count; i++)
        free(sums->modules[i].mounts.items);
    texts_destroy(&sums->mounts);
    free(sums);
}

void darshan_sums_mount(struct darshan_sums *sums, const char *mount)
{
    texts_add(&sums->mounts, mount);
}

/* The longest mount point above the file. */
static size_t find_mount(const struct darshan_sums *sums, const char *file)
{
    size_t found = SIZE_MAX;
    size_t longest = 0;
    for (size_t i = 0; i < sums->mounts.count; i++) {
        size_t length = strlen(sums->mounts.items[i]);
        if (length > longest && strncmp(file, sums->mounts.items[i], length) == 0 &&
            (file[length] == '/' || file[length] == '\0' || file[length - 1] == '/')) {
            found = i;
            longest = length;
        }
    }
    return found;
}

/* MPI-IO becomes mpiio. NULL past the limit, which is far above Darshan's own. */
static struct module *find_module(struct darshan_sums *sums, const char *label)
{
    struct module wanted = {0};
    for (size_t length = 0; *label && length + 1 < sizeof wanted.name; label++)
        if (*label != '-')
            wanted.name[length++] = (char)tolower((unsigned char)*label);
    for (size_t i = 0; i < sums->module_count; i++)
        if (strcmp(sums->modules[i].name, wanted.name) == 0)
            return &sums->modules[i];
    if (sums->module_count == MAX_MODULES)
        return NULL;
    sums->modules[sums->module_count] = wanted;
    return &sums->modules[sums->module_count++];
}

static void add_traffic(struct darshan_sums *sums, struct module *module, enum direction direction,
                        long double bytes, const char *file)
{
    size_t mount = find_mount(sums, file);
    size_t at = 0;
    while (at < module->mounts.count && module->mounts.items[at].mount != mount)
        at++;
    if (at == module->mounts.count)
        *ARRAY_PUSH(&module->mounts) = (struct mount_traffic){.mount = mount};
    module->mounts.items[at].bytes[direction] += bytes;
    module->bytes[direction] += bytes;
    module->files[direction] += bytes > 0;
}

/* Its place among the POSIX statistics, or SIZE_MAX. */
static size_t find_counter(const char *name)
{
    for (size_t row = 0; row < COUNT_OF(counters); row++)
        if (strcasecmp(name, counters[row]) == 0)
            return row;
    for (size_t bin = 0; bin < ACCESS_BINS; bin++)
        if (strcasecmp(name, access_bins[bin].counter) == 0)
            return COUNT_OF(counters) + bin;
    return SIZE_MAX;
}

bool darshan_sums_counter(struct darshan_sums *sums, const char *module_label, const char *counter,
                          const char *value, const char *file)
{
    const char *name = strchr(counter, '_');
    size_t row = name ? find_counter(name + 1) : SIZE_MAX;
    if (row == SIZE_MAX)
        return true;
    char *end;
    long double number = strtold(value, &end);
    if (end == value || *end != '\0' || !isfinite(number))
        return false;
    struct module *module = find_module(sums, module_label);
    /* Darshan writes -1 for a counter that it could not monitor. */
    if (!module || number < 0)
        return true;
    if (row < DIRECTIONS)
        add_traffic(sums, module, (enum direction)row, number, file);
    if (strcmp(module->name, "posix") == 0) {
        struct statistic *statistic = &sums->posix[row];
        statistic->min = statistic->count == 0 ? number : fminl(statistic->min, number);
        statistic->max = fmaxl(statistic->max, number);
        statistic->total += number;
        statistic->count++;
    }
    return true;
}

void darshan_sums_performance(struct darshan_sums *sums, const char *name, double value)
{
    if (strcasecmp(name, "total_bytes") == 0)
        sums->total_bytes = value;
    else if (strcasecmp(name, "agg_perf_by_slowest") == 0)
        sums->rate_mibs = value;
    else if (strcasecmp(name, "unique files: slowest_rank_io_time") == 0)
        sums->unique_s = value;
    else if (strcasecmp(name, "shared files: time_by_slowest") == 0)
        sums->shared_s = value;
}

static void add(struct facts *facts, enum key key, long double number, bool whole)
{
    if (whole && number < 0x1p63L)
        facts_add_integer(facts, key, (int64_t)number);
    else
        facts_add_number(facts, key, (double)number);
}

static enum key counter_key(struct facts *facts, const char *statistic, const char *counter)
{
    char name[96];
    snprintf(name, sizeof name, "darshan_%s_%s_posix", statistic, counter);
    return facts_key_for(facts, name);
}

static void add_posix(const struct darshan_sums *sums, struct facts *facts)
{
    if (!isnan(sums->total_bytes))
        facts_add_number(facts, KEY_DARSHAN_TOTAL_GIBS_POSIX, sums->total_bytes / 0x1p30);
    if (sums->total_bytes > 0) {
        facts_add_number(facts, KEY_DARSHAN_AGG_PERF_BY_SLOWEST_POSIX, sums->rate_mibs);
        facts_add_number(facts, KEY_DARSHAN_IO_TIME, sums->unique_s + sums->shared_s);
    }
    for (size_t row = 0; row < COUNT_OF(counters); row++) {
        const struct statistic *statistic = &sums->posix[row];
        const char *name = counters[row];
        bool whole = strncmp(name, "f_", 2) != 0;
        if (statistic->count == 0)
            continue;
        add(facts, counter_key(facts, "tot", name), statistic->total, whole);
        add(facts, counter_key(facts, "ave", name), statistic->total / statistic->count, false);
        add(facts, counter_key(facts, "num", name), statistic->count, true);
        add(facts, counter_key(facts, "min", name), statistic->min, whole);
        add(facts, counter_key(facts, "max", name), statistic->max, whole);
    }
    for (size_t bin = 0; bin < ACCESS_BINS; bin++) {
        const struct statistic *statistic = &sums->posix[COUNT_OF(counters) + bin];
        if (statistic->count > 0)
            add(facts, facts_key_for(facts, access_bins[bin].key), statistic->total, true);
    }
}

/* The first module with the most bytes, or NULL if none counts bytes. */
static const struct module *biggest_module(const struct darshan_sums *sums, enum direction direction)
{
    const struct module *biggest = NULL;
    for (const struct module *module = sums->modules; module < sums->modules + sums->module_count; module++)
        if (module->mounts.count > 0 && (!biggest || module->bytes[direction] > biggest->bytes[direction]))
            biggest = module;
    return biggest;
}

/* The bytes of MPI-IO, HDF5 and the other libraries pass through POSIX as well. */
static bool is_lowest_layer(const struct module *module)
{
    return strcmp(module->name, "posix") == 0 || strcmp(module->name, "stdio") == 0;
}

/* Among the files of the biggest modules for reading and for writing, with each byte counted once. */
static struct mount_traffic biggest_mount(const struct module *const *biggest_modules,
                                          enum direction direction)
{
    const struct module *modules[] = {biggest_modules[direction], biggest_modules[1 - direction]};
    size_t count = modules[0] != modules[1] && is_lowest_layer(modules[0]) && is_lowest_layer(modules[1])
                       ? DIRECTIONS
                       : 1;
    struct mount_traffic biggest = {.bytes = {-1, -1}};
    for (size_t i = 0; i < count; i++) {
        const struct module *other = count > 1 ? modules[1 - i] : NULL;
        for (size_t at = 0; at < modules[i]->mounts.count; at++) {
            struct mount_traffic sum = modules[i]->mounts.items[at];
            for (size_t twin = 0; other && twin < other->mounts.count; twin++)
                if (other->mounts.items[twin].mount == sum.mount)
                    sum.bytes[direction] += other->mounts.items[twin].bytes[direction];
            if (sum.bytes[direction] > biggest.bytes[direction])
                biggest = sum;
        }
    }
    return biggest;
}

void darshan_sums_facts(const struct darshan_sums *sums, struct facts *facts)
{
    add_posix(sums, facts);
    const struct module *modules[] = {biggest_module(sums, READ), biggest_module(sums, WRITE)};
    for (enum direction direction = READ; direction < DIRECTIONS && modules[READ] && modules[WRITE];
         direction++) {
        /* The keys for writing follow those for reading, in the same order. */
        unsigned shift =
            direction == WRITE ? KEY_DARSHAN_BIGGEST_WRITE_API - KEY_DARSHAN_BIGGEST_READ_API : 0;
        const struct module *module = modules[direction];
        struct mount_traffic traffic = biggest_mount(modules, direction);
        facts_add_text(facts, KEY_DARSHAN_BIGGEST_READ_API + shift, module->name);
        add(facts, KEY_DARSHAN_BIGGEST_READ_API_BYTES + shift, module->bytes[direction], true);
        add(facts, KEY_DARSHAN_BIGGEST_READ_API_FILES + shift, module->files[direction], true);
        facts_add_text(facts, KEY_DARSHAN_BIGGEST_READ_FS + shift,
                       traffic.mount < sums->mounts.count ? sums->mounts.items[traffic.mount] : "_unknown");
        add(facts, KEY_DARSHAN_BIGGEST_READ_FS_BYTES + shift, traffic.bytes[direction], true);
    }
}

/*
 * Obeys one line of stdin after another, and answers each with a line that ends in "ok". A line is a
 * command and its words, separated by tabs; tests/support/host.py speaks this language.
 */
#include "tests/host/earl.h"
#include "tests/host/request.h"
#include "tests/host/stress.h"
#include "tests/host/system.h"

#include <fcntl.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTORS = 64 };

static char *words; /* the rest of the line */
static char node[TEXT_MAX_BYTES + 1] = "cn01";

static char *word(void)
{
    if (!words)
        die("a word is missing");
    return strsep(&words, "\t");
}

static unsigned number(void)
{
    return (unsigned)strtoul(word(), NULL, 10);
}

/* How a record is delivered. */
struct manner {
    int64_t now_ms;
    uint64_t count, extension;
};

static void read_assignment(struct record *record, struct manner *manner)
{
    char *text = word();
    const char *name = strsep(&text, "=");
    uint64_t whole = text ? strtoull(text, NULL, 10) : 0;
    int slot = catalogue_find_column(name);
    if (!text)
        die("%s has no value", name);
    if (strcmp(name, "job") == 0)
        stress_lane.job = whole;
    else if (strcmp(name, "step") == 0)
        stress_lane.step = (uint32_t)whole;
    else if (strcmp(name, "app") == 0)
        stress_lane.app = whole;
    else if (strcmp(name, "node") == 0)
        snprintf(node, sizeof node, "%s", text);
    else if (strcmp(name, "second") == 0)
        record->time_ms = (int64_t)whole * 1000;
    else if (strcmp(name, "now_ms") == 0)
        manner->now_ms = (int64_t)whole;
    else if (strcmp(name, "count") == 0)
        manner->count = whole;
    else if (strcmp(name, "extension") == 0)
        manner->extension = whole;
    else if (slot < 0)
        die("no column is called %s", name);
    else if (catalogue_at(slot)->type == TYPE_TEXT)
        record_set(record, slot, (union value){.text = text});
    else if (catalogue_at(slot)->type == TYPE_REAL)
        record_set(record, slot, (union value){.real = strtod(text, NULL)});
    else
        record_set(record, slot, (union value){.natural = whole});
}

/* The words are COLUMN=VALUE, or the lane's job, step, app and node, which last until they are set again. */
static void send_record(enum ear_struct which, enum call call)
{
    struct record record;
    struct manner manner = {.count = 1};
    record_clear(&record);
    while (words)
        read_assignment(&record, &manner);
    struct parcel parcel;
    earl_pack(&parcel, which, &stress_lane, &record, true);
    const struct shape *shape = &earl.layout.shapes[which];
    if (manner.extension != 0)
        parcel.bytes[shape->roles[ROLE_EXTENSION].offset / sizeof(uint64_t)] = manner.extension;
    /* Exactly as large as the structs, so that a sanitizer sees a read past them. */
    uint8_t *structs = malloc(shape->size * manner.count + (manner.count == 0));
    for (size_t i = 0; structs && i < manner.count; i++)
        memcpy(structs + i * shape->size, parcel.bytes, shape->size);
    system_set_clock(manner.now_ms ? manner.now_ms : record.time_ms);
    earl_call(call, REPORT_MISC_APPLICATION, structs, (unsigned)manner.count);
    free(structs);
}

static void send_loop(void)
{
    send_record(STRUCT_LOOP, CALL_LOOPS);
}

static void send_event(void)
{
    send_record(STRUCT_EVENT, CALL_EVENTS);
}

static void send_application(void)
{
    send_record(STRUCT_APPLICATION, CALL_APPLICATIONS);
}

static void send_workflow(void)
{
    send_record(STRUCT_APPLICATION, CALL_MISC);
}

/*
 * Reports so many periods in a row as eard does. The words that follow are the job, step, first second and
 * length, then the joules of the node, packages, DRAM and GPUs, the clock and the temperature.
 */
static void send_periods(void)
{
    /* The bytes at which EAR's periodic_metric_t has these, its end and its node. */
    enum { JOB = 8, STEP = 16, START = 24, END = 32, NODE = 40, GPUS = 328 };
    static const size_t sensors[] = {0, 320, 312, GPUS, 296, 304};
    uint64_t fields[GPUS / 8 + 1] = {0};
    unsigned count = number();
    fields[JOB / 8] = number();
    fields[STEP / 8] = (uint64_t)(int64_t)(int32_t)number();
    fields[END / 8] = number();
    unsigned length_s = number();
    for (size_t i = 0; words && i < COUNT_OF(sensors); i++)
        fields[sensors[i] / 8] = number();
    memcpy((char *)fields + NODE, node, strlen(node) + 1);
    size_t size = earl.layout.shapes[STRUCT_LOOP].roles[ROLE_GPUS].size > 0 ? sizeof fields : GPUS;
    void *period = malloc(size);
    for (unsigned i = 0; period && i < count; i++) {
        fields[START / 8] = fields[END / 8];
        fields[END / 8] += length_s;
        earl_call(CALL_PERIODS, 0, memcpy(period, fields, size), 1);
    }
    free(period);
}

/* Types 4 and 8 of report_misc come with a count that is no length. */
static void send_oddities(void)
{
    earl_call(CALL_MISC, 4, "", 1000);
    earl_call(CALL_MISC, 8, "", 1000);
    for (enum call call = CALL_APPLICATIONS; call <= CALL_MISC; call++)
        earl_call(call, REPORT_MISC_APPLICATION, NULL, 1);
}

static void init(void)
{
    earl_call(CALL_INIT, 0, NULL, 0);
}

static void dispose(void)
{
    earl_call(CALL_DISPOSE, 0, NULL, 0);
}

static void set_lane(void)
{
    struct record unused = {0};
    while (words)
        read_assignment(&unused, &(struct manner){0});
    stress_restart();
}

static void set_rank(void)
{
    earl.id.master_rank = (int)number();
}

static void set_measures(void)
{
    earl.measures.signature_bytes = number();
    earl.measures.loop_bytes = number();
    earl.measures.application_bytes = number();
    snprintf(earl.measures.version, sizeof earl.measures.version, "%s", word());
}

static void set_host_name(void)
{
    snprintf(pretend.host_name, sizeof pretend.host_name, "%s", word());
}

static void set_gpus(void)
{
    static char states[64];
    snprintf(states, sizeof states, "%s", word());
    pretend.gpus = states;
}

static void set_profiler(void)
{
    earl.profiler = number();
}

static void fail_writes(void)
{
    pretend.write_error = (int)number();
    pretend.room = number();
}

static void fail_syncs(void)
{
    pretend.sync_error = (int)number();
}

static void skip_seconds(void)
{
    pretend.skipped_s += number();
}

/* Prints the address of a page that cannot be read, and of one that starts with the given numbers. */
static void map_pages(void)
{
    size_t size = (size_t)getpagesize();
    uint8_t *pages = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, size, PROT_NONE) != 0)
        die("cannot map pages");
    for (uint8_t *at = pages + size; words && at < pages + 2 * size; at += sizeof(uint64_t))
        memcpy(at, &(uint64_t){strtoull(word(), NULL, 10)}, sizeof(uint64_t));
    printf(" %zu %zu", (size_t)pages, (size_t)pages + size);
}

static void limit_writes(void)
{
    pretend.write_limit = number();
}

static void limit_files(void)
{
    rlim_t bytes = number();
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) != 0)
        die("cannot limit the size of files");
}

static void change_directory(void)
{
    if (chdir(word()) != 0)
        die("cannot change the directory");
}

/* Puts the named file on every descriptor from the given one up, as a careless application might. */
static void reuse_descriptors(void)
{
    int file = open(word(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    for (int descriptor = (int)number(); descriptor < DESCRIPTORS; descriptor++)
        dup2(file, descriptor);
}

static void count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    printf(" %d", count);
}

static void trap_floats(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
}

/* The child obeys the lines that follow. Once it has ended, the parent answers the line that ended it. */
static void fork_child(void)
{
    int status;
    pid_t child = fork();
    if (child > 0 && waitpid(child, &status, 0) == child)
        printf(" %d", status);
}

static void end(void)
{
    earl_end(word(), dispose);
}

static void kill_many(void)
{
    unsigned count = number();
    stress_with_kills(count, number());
}

static const struct {
    const char *name;
    void (*run)(void);
    void (*stress)(unsigned count);
} commands[] = {
    {"init", .run = init},
    {"dispose", .run = dispose},
    {"loop", .run = send_loop},
    {"event", .run = send_event},
    {"application", .run = send_application},
    {"workflow", .run = send_workflow},
    {"periods", .run = send_periods},
    {"oddities", .run = send_oddities},
    {"lane", .run = set_lane},
    {"rank", .run = set_rank},
    {"measures", .run = set_measures},
    {"host_name", .run = set_host_name},
    {"gpus", .run = set_gpus},
    {"profiler", .run = set_profiler},
    {"fail_writes", .run = fail_writes},
    {"fail_syncs", .run = fail_syncs},
    {"skip_seconds", .run = skip_seconds},
    {"map_pages", .run = map_pages},
    {"limit_writes", .run = limit_writes},
    {"limit_files", .run = limit_files},
    {"chdir", .run = change_directory},
    {"reuse_descriptors", .run = reuse_descriptors},
    {"count_descriptors", .run = count_descriptors},
    {"trap_floats", .run = trap_floats},
    {"fork", .run = fork_child},
    {"end", .run = end},
    {"kills", .run = kill_many},
    {"numbered", .stress = stress_plainly},
    {"slowly", .stress = stress_slowly},
    {"threads", .stress = stress_from_two_threads},
    {"signals", .stress = stress_with_signals},
    {"forks", .stress = stress_with_forks},
    {"cancellations", .stress = stress_with_cancellation},
    {"small_stack", .stress = stress_on_small_stack},
    {"without_standard_files", .stress = stress_without_standard_files},
    {"behind_hung_write", .stress = stress_behind_hung_write},
};

/* The answer follows any numbers that the command prints; that of a stress is the loops sent so far. */
static void obey(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, name) != 0)
            continue;
        if (commands[i].run) {
            commands[i].run();
        } else {
            commands[i].stress(number());
            printf(" %u", stress_sent());
        }
        puts(" ok");
        fflush(stdout);
        return;
    }
    die("no command is called %s", name);
}

void script_run(const struct request *request)
{
    static char line[1 << 16];
    earl_load(request->plugin, request->layout);
    earl.watchful = !request->plugin;
    pretend.skip_sync = true;
    snprintf(pretend.host_name, sizeof pretend.host_name, "cn01.example.org");
    stress_lane = (struct lane_key){request->job, 100, request->step, node};
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        words = line;
        obey(word());
    }
}

#include "plugin/neighbours.h"

#include "plugin/guard.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some 2,500 sockets. */
enum { MOST_BYTES = 256 << 10 };

typedef void line_reader(struct neighbours *neighbours, char *line);

/* False if the file cannot be read to its end, within the limit. */
static bool read_lines(struct neighbours *neighbours, const char *path, line_reader *read_line)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return false;
    char *text = neighbours->text;
    ssize_t got = 1;
    for (size_t total = 0, held = 0; total < MOST_BYTES; total += (size_t)got) {
        got = read(descriptor, text + held, sizeof neighbours->text - held);
        if (got <= 0)
            break;
        char *line = text;
        char *end = text + held + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
            *newline = '\0';
            read_line(neighbours, line);
        }
        /* A line that fills the buffer is none of the scheduler's. */
        held = (size_t)(end - line) % sizeof neighbours->text;
        memmove(text, line, held);
    }
    close(descriptor);
    return got == 0;
}

static bool has_met(const struct neighbours *neighbours, uint64_t job)
{
    for (size_t i = 0; i < neighbours->job_count; i++)
        if (neighbours->jobs[i] == job)
            return true;
    return false;
}

/* Each slurmstepd, the batch and extern steps' too, listens on <spool directory>/<node>_<job>.<step>. */
static void read_socket(struct neighbours *neighbours, char *line)
{
    const char *name = strrchr(line, '/');
    size_t length = strlen(neighbours->place);
    if (!name || strncmp(name, neighbours->place, length) != 0)
        return;
    const char *digit = name + length;
    uint64_t job = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++)
        job = job * 10 + (uint64_t)(*digit - '0');
    if (job > 0 && digit[0] == '.' && digit[1] >= '0' && digit[1] <= '9' && !has_met(neighbours, job) &&
        neighbours->job_count < NEIGHBOURS_MOST_JOBS)
        neighbours->jobs[neighbours->job_count++] = job;
}

/* A list without the own job is not the node's, as in a container with a network of its own. */
static int count_by_sockets(struct neighbours *neighbours)
{
    neighbours->job_count = 0;
    bool complete = read_lines(neighbours, "/proc/net/unix", read_socket);
    bool has_own = has_met(neighbours, neighbours->own_job);
    int others = (int)neighbours->job_count - has_own;
    return others > 0 || (complete && has_own) ? others : NEIGHBOURS_UNKNOWN;
}

/* A directory has two links, and one more for each directory in it. */
static int count_by_cgroups(const struct neighbours *neighbours)
{
    struct stat status;
    bool found = stat(neighbours->place, &status) == 0 && status.st_nlink >= 3;
    return found ? (int)status.st_nlink - 3 : NEIGHBOURS_UNKNOWN;
}

/* erun cuts PBS_JOBID, such as 12[3].server, after its number, so only that is compared. */
static bool is_cgroup_of(const char *name, const char *job)
{
    size_t digits = strspn(job, "0123456789");
    return digits > 0 && strspn(name, "0123456789") == digits && strncmp(name, job, digits) == 0;
}

/* PBS's hook gives each job a cgroup named after it, all in one directory. A line is "id:controllers:path".
 */
static void read_own_cgroup(struct neighbours *neighbours, char *line)
{
    const char *job = getenv("PBS_JOBID");
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *name = line ? strrchr(line, '/') : NULL;
    if (neighbours->method != NEIGHBOURS_HIDDEN || !job || !name || !is_cgroup_of(name + 1, job))
        return;
    *name = '\0';
    snprintf(neighbours->place, sizeof neighbours->place, "/sys/fs/cgroup/%.100s%.380s", controllers, line);
    if (count_by_cgroups(neighbours) != NEIGHBOURS_UNKNOWN)
        neighbours->method = NEIGHBOURS_BY_CGROUPS;
}

/* A neighbour that was seen counts, but being alone is known only if both looks say so. */
static int combine(int a, int b)
{
    return MAX_OF(a, b) > 0 ? MAX_OF(a, b) : MIN_OF(a, b);
}

static void look(struct neighbours *neighbours)
{
    neighbours->looked_s = guard_steady_seconds();
    neighbours->latest = neighbours->method == NEIGHBOURS_BY_SOCKETS ? count_by_sockets(neighbours)
                                                                     : count_by_cgroups(neighbours);
    neighbours->most = combine(neighbours->most, neighbours->latest);
}

void neighbours_start(struct neighbours *neighbours)
{
    const char *node = getenv("SLURMD_NODENAME");
    const char *job = getenv("SLURM_JOB_ID");
    neighbours->method = NEIGHBOURS_HIDDEN;
    neighbours->most = 0;
    if (node && job) {
        neighbours->method = NEIGHBOURS_BY_SOCKETS;
        neighbours->own_job = strtoull(job, NULL, 10);
        snprintf(neighbours->place, sizeof neighbours->place, "/%.255s_", node);
    } else if (getenv("PBS_JOBID")) {
        read_lines(neighbours, "/proc/self/cgroup", read_own_cgroup);
    }
    if (neighbours->method != NEIGHBOURS_HIDDEN)
        look(neighbours);
}

void neighbours_add(struct neighbours *neighbours, enum record_kind kind, struct record *record)
{
    if (neighbours->method == NEIGHBOURS_HIDDEN)
        return;
    int before = neighbours->latest;
    if (kind == RECORD_APPLICATION ||
        guard_steady_seconds() - neighbours->looked_s >= NEIGHBOURS_LOOK_SECONDS)
        look(neighbours);
    int others = kind == RECORD_APPLICATION ? neighbours->most : combine(before, neighbours->latest);
    if (others != NEIGHBOURS_UNKNOWN)
        record_set(record, SLOT_OTHER_JOBS, (union value){.natural = (uint64_t)others});
}

/*
 * Repeats calls that were recorded inside a real EARL. Each recorded process becomes a process here, and one
 * that appears without an init is forked from the process whose id it carries, as it was then.
 *
 * A call is a little-endian head of 56 bytes, as below, and then the structs that were passed.
 */
#include "tests/host/earl.h"
#include "tests/host/request.h"
#include "tests/host/system.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CALLS = 4096, MAX_PAYLOAD_BYTES = 4096 };

struct head {
    char magic[4];
    uint32_t call;
    uint64_t time_ns;
    int32_t pid, thread;
    uint32_t misc_type, count, payload_bytes;
    struct report_id id;
};
_Static_assert(sizeof(struct head) == 56, "the head is read as it lies in the file");

static struct {
    struct head head;
    uint64_t payload[MAX_PAYLOAD_BYTES / 8];
} calls[MAX_CALLS];
static size_t call_count;

static void read_calls(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        die("cannot read %s: %s", path, strerror(errno));
    for (struct head head; fread(&head, sizeof head, 1, file) == 1; calls[call_count++].head = head)
        if (call_count == MAX_CALLS || memcmp(head.magic, "ECAP", 4) != 0 || head.call > CALL_MISC ||
            head.payload_bytes > MAX_PAYLOAD_BYTES ||
            fread(calls[call_count].payload, 1, head.payload_bytes, file) != head.payload_bytes)
            die("%s: cannot repeat call %zu", path, call_count + 1);
    fclose(file);
}

/* The process that forks at this call: 0 for the host itself, -1 if the call is not a process's first. */
static int parent_at(size_t index)
{
    const struct head *head = &calls[index].head;
    for (size_t i = 0; i < index; i++)
        if (calls[i].head.pid == head->pid)
            return -1;
    return head->call == CALL_INIT ? 0 : head->id.pid;
}

/* The plug-in checks the first record against the host's name, so that is taken from the records. */
static void adopt_host_name(void)
{
    for (size_t i = 0; i < call_count; i++) {
        enum call call = calls[i].head.call;
        const struct shape *shape =
            &earl.layout.shapes[call == CALL_LOOPS ? STRUCT_LOOP : STRUCT_APPLICATION];
        if (call == CALL_LOOPS || call == CALL_APPLICATIONS)
            snprintf(pretend.host_name, sizeof pretend.host_name, "%.255s",
                     (const char *)calls[i].payload + shape->roles[ROLE_NODE].offset);
    }
}

void capture_run(const struct request *request)
{
    if (!request->operand)
        die("capture needs a file of calls");
    read_calls(request->operand);
    earl_load(request->plugin, request->layout);
    earl.watchful = !request->plugin;
    adopt_host_name();
    int self = 0;
    for (size_t i = 0; i < call_count; i++) {
        const struct head *head = &calls[i].head;
        if (parent_at(i) == self && fork() == 0)
            self = head->pid;
        if (head->pid != self)
            continue;
        earl.id = head->id;
        system_set_clock((int64_t)(head->time_ns / 1000000));
        earl_call(head->call, head->misc_type, calls[i].payload, head->count);
    }
    for (int status; wait(&status) > 0;)
        if (status != 0)
            die("a process ended with wait status %d", status);
    _exit(0);
}

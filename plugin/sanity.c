#include "plugin/sanity.h"

#include <math.h>
#include <string.h>

enum { CLOCK_TOLERANCE_S = 3600, YEAR_2001_S = 1000000000 };

static const char HOST_NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";

void sanity_start(struct sanity *sanity, const struct setup *setup)
{
    sanity->setup = setup;
    sanity->first_node[0] = '\0';
}

static bool is_same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    return strcspn(b, ".") == length && strncmp(a, b, length) == 0;
}

const char *sanity_node_fault(struct sanity *sanity, const char *node)
{
    const struct setup *setup = sanity->setup;
    if (!setup->forced && *setup->host_name)
        return is_same_host(node, setup->host_name) ? NULL : "its node is not this host";
    size_t length = strspn(node, HOST_NAME_CHARACTERS);
    if (length == 0 || length > TEXT_MAX_BYTES || node[length] != '\0')
        return "its node is not a host name";
    if (!*sanity->first_node)
        memcpy(sanity->first_node, node, length + 1);
    return is_same_host(node, sanity->first_node) ? NULL : "its node is not that of the records before it";
}

static const char *time_fault(const struct setup *setup, int64_t second, int64_t now_s)
{
    if (setup->forced)
        return second < YEAR_2001_S || second > TIME_MAX_MS / 1000 ? "its time is not a date" : NULL;
    bool near = second >= now_s - CLOCK_TOLERANCE_S && second <= now_s + CLOCK_TOLERANCE_S;
    return near ? NULL : "its time is far from now";
}

static bool exceeds(const struct record *record, unsigned slot, uint64_t most)
{
    return record_has(record, slot) && record->values[slot].natural > most;
}

const char *sanity_fault(struct sanity *sanity, const struct extractor *extractor, enum ear_struct which,
                         int64_t now_ms)
{
    const struct record *record = &extractor->record;
    const char *fault = sanity_node_fault(sanity, extractor->lane.node);
    if (!fault && which == STRUCT_LOOP)
        fault = time_fault(sanity->setup, extractor->second, now_ms / 1000);
    if (fault)
        return fault;
    if (exceeds(record, SLOT_GPU_COUNT, WIDTH_GPU))
        return "its number of GPUs is impossible";
    if (!sanity->setup->forced)
        return NULL;
    if (exceeds(record, SLOT_SOCKET_COUNT, WIDTH_SOCKET))
        return "its number of sockets is impossible";
    /* A whole number read as a real one is subnormal. */
    return fpclassify(record_number(record, SLOT_DC_POWER)) == FP_SUBNORMAL ? "its power is not a power"
                                                                            : NULL;
}

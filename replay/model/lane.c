#include "replay/model/lane.h"

#include "replay/base/hash_table.h"

#include <math.h>

void lane_destroy(struct lane *lane)
{
    series_destroy(&lane->loops);
    series_destroy(&lane->events);
    for (size_t i = 0; i < lane->applications.count; i++)
        free(lane->applications.items[i].bytes);
    free(lane->applications.items);
    free(lane->context.bytes);
    free(lane);
}

uint64_t lane_key_hash(const struct lane_key *key)
{
    return hash_text(hash_number(hash_number(key->job, key->step), key->app), key->node);
}

struct stored_record stored_record_make(struct block_encoder *encoder, enum record_kind kind,
                                        const struct record *record)
{
    struct block_label label = {.kind = kind, .lane.node = ""};
    struct block_bytes block = block_encode_record(encoder, &label, record);
    return (struct stored_record){store_copy_block(block.data, block.size), block.size};
}

bool stored_record_read(const struct stored_record *stored, struct store *store, struct record *record)
{
    struct block_header header;
    return stored->bytes && block_parse_header(stored->bytes, stored->size, &header) == BLOCK_OK &&
           block_read_single(stored->bytes, &header, store_extras(store), record);
}

bool lane_application(const struct lane *lane, size_t index, struct record *record)
{
    record_clear(record);
    return index < lane->applications.count &&
           stored_record_read(&lane->applications.items[index], lane->store, record);
}

bool lane_context(const struct lane *lane, struct record *record)
{
    record_clear(record);
    return stored_record_read(&lane->context, lane->store, record);
}

bool lane_has_measurements(const struct lane *lane)
{
    return lane->loops.count > 0 || lane->loops.waiting || lane->applications.count > 0;
}

bool lane_lacks_loops(const struct lane *lane)
{
    return lane->loops.count == 0;
}

bool lane_end_is_unknown(const struct lane *lane)
{
    return lane->ending == ENDING_UNKNOWN;
}

bool lane_end_is_missing(const struct lane *lane)
{
    return lane->ending == ENDING_MISSING;
}

bool lane_is_overdue(const struct lane *lane, int64_t at_ms)
{
    double distance_ms = (double)(lane->end_ms - lane->start_ms) / (double)MAX_OF(lane->loops.count, 1U);
    return (double)(at_ms - lane->end_ms) >
           fmax((double)lane->rule->least_ms, lane->rule->usual_distances * distance_ms);
}

/* EARL's time if it is valid, else the step's. A step without EARL has 0 or INT32_MAX as EARL's end. */
static int64_t reported_ms(const struct record *application, unsigned earl_slot, unsigned job_slot)
{
    const double seconds[] = {record_number(application, earl_slot), record_number(application, job_slot)};
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        if (seconds[i] > 0 && seconds[i] != INT32_MAX && seconds[i] * 1000 <= (double)TIME_MAX_MS)
            return (int64_t)seconds[i] * 1000;
    return 0;
}

int64_t application_start_ms(const struct record *application)
{
    return reported_ms(application, SLOT_EARL_START, SLOT_JOB_START);
}

int64_t application_end_ms(const struct record *application)
{
    return reported_ms(application, SLOT_EARL_END, SLOT_JOB_END);
}

bool application_is_by_earl(const struct lane *lane, const struct record *application)
{
    /* From 5.2 the daemon has columns of its own, and EARL's are 0 if it was off or was killed. */
    if (!(record_number(application, SLOT_DC_POWER) > 0) &&
        record_number(application, SLOT_DAEMON_DC_POWER) > 0)
        return false;
    /* The daemon gives no counters. */
    if (record_number(application, SLOT_CPI) > 0 || record_number(application, SLOT_CYCLES) > 0 ||
        record_number(application, SLOT_GFLOPS) > 0)
        return true;
    if (record_has(application, SLOT_EARL_ENABLED))
        return record_number(application, SLOT_EARL_ENABLED) != 0;
    /* Up to 5.1 no column says that EARL was off. The daemon gives a clock, but no policy. */
    if (step_is_allocation(lane->key.step) && lane->key.app == 0)
        return lane->loops.count > 0 && !lane_is_whole_node(lane);
    const char *policy = record_text(application, SLOT_POLICY);
    return policy[strspn(policy, " ")] || !(record_number(application, SLOT_AVG_CPUFREQ) > 0) ||
           !record_has(application, SLOT_CPI);
}

int lane_gpu_number(const struct lane *lane, unsigned device)
{
    for (int gpu = 0; gpu < WIDTH_GPU; gpu++)
        if (lane->gpus.granted >> gpu & 1 && lane->gpus.devices[gpu] == device)
            return gpu;
    return -1;
}

unsigned slotset_devices(const struct slotset *nonzero, enum scope scope)
{
    unsigned devices = 0;
    SLOTSET_EACH (slot, nonzero)
        if (catalogue_at(slot)->scope == scope)
            devices |= 1U << (slot - catalogue_at(slot)->slot);
    return devices;
}

bool lane_is_whole_node(const struct lane *lane)
{
    return slotset_has(&lane->loops.nonzero, SLOT_WHOLE_NODE);
}

bool user_is_known(const char *user)
{
    return *user && strcmp(user, "No userid") != 0;
}

const char *origin_name(enum origin origin)
{
    static const char *const names[ORIGIN_COUNT] = {"timelines", "CSV files", "PostgreSQL", "MariaDB",
                                                    "eacct"};
    return names[origin];
}

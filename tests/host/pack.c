/* The reverse of the plug-in's extraction: from a record to EAR's structs. */
#include "tests/host/earl.h"
#include "tests/host/system.h"

#include <string.h>

static void store(uint8_t *bytes, const struct cell *cell, union value value)
{
    float narrow;
    if (cell->kind == KIND_STR) {
        memcpy(bytes + cell->offset, value.text, strnlen(value.text, cell->size));
    } else if (cell->kind == KIND_F32) {
        narrow = (float)value.real;
        memcpy(bytes + cell->offset, &narrow, sizeof narrow);
    } else {
        memcpy(bytes + cell->offset, &value, cell->size);
    }
}

static void store_role(void *bytes, enum ear_struct which, enum role role, uint64_t value)
{
    store(bytes, &earl.layout.shapes[which].roles[role], (union value){.natural = value});
}

static void store_cells(void *bytes, enum ear_struct which, const struct record *record, bool litter)
{
    const struct shape *shape = &earl.layout.shapes[which];
    memset(bytes, 0, shape->size);
    for (const struct cell *cell = shape->cells; cell < shape->cells + shape->cell_count; cell++) {
        unsigned counter = cell->scope == SCOPE_GPU ? SLOT_GPU_COUNT : SLOT_SOCKET_COUNT;
        if (record_has(record, cell->slot))
            store(bytes, cell, record->values[cell->slot]);
        else if (litter && cell->scope != SCOPE_NODE &&
                 (!record_has(record, counter) || cell->device >= record->values[counter].natural))
            memset((uint8_t *)bytes + cell->offset, 0x5A, cell->size);
    }
}

static void store_dcgm(struct parcel *parcel, const struct record *record)
{
    static const char *const order[] = {"gr_engine_active",   "sm_active",        "sm_occupancy",
                                        "pipe_tensor_active", "dram_active",      "pipe_fp64_active",
                                        "pipe_fp32_active",   "pipe_fp16_active", "pcie_tx_bytes",
                                        "pcie_rx_bytes",      "nvlink_tx_bytes",  "nvlink_rx_bytes"};
    size_t profile_bytes = earl.layout.shapes[STRUCT_PROFILE].size;
    unsigned gpus = 0;
    while (gpus < WIDTH_GPU && record_has(record, SLOT_DCGM_SM_ACTIVE + gpus))
        gpus++;
    for (size_t i = 0; gpus > 0 && i < COUNT_OF(order); i++) {
        char name[64] = "dcgmi_";
        memcpy(name + strlen(name), order[i], strlen(order[i]) + 1);
        unsigned slot = catalogue_by_name(name)->slot;
        for (unsigned gpu = 0; gpu < gpus; gpu++) {
            double *values = parcel->dcgm[i % 2][gpu];
            values[i / 2] = record_has(record, slot + gpu) ? record->values[slot + gpu].real : 0;
            store_role((uint8_t *)parcel->profiles[i % 2] + gpu * profile_bytes, STRUCT_PROFILE, ROLE_VALUES,
                       (uintptr_t)values);
        }
        parcel->sets[i % 2] = parcel->profiles[i % 2];
    }
    store_role(parcel->extension, STRUCT_EXTENSION, ROLE_SET_COUNT, gpus > 0 ? 2 : 0);
    store_role(parcel->extension, STRUCT_EXTENSION, ROLE_GPUS, gpus);
    store_role(parcel->extension, STRUCT_EXTENSION, ROLE_SETS, gpus > 0 ? (uintptr_t)parcel->sets : 0);
}

void earl_pack(struct parcel *parcel, enum ear_struct which, const struct lane_key *lane,
               const struct record *record, bool litter)
{
    store_cells(parcel->bytes, which, record, litter);
    store_role(parcel->bytes, which, ROLE_JOB, lane->job);
    store_role(parcel->bytes, which, ROLE_STEP, (uint64_t)(int64_t)(int32_t)lane->step);
    store_role(parcel->bytes, which, ROLE_APP, lane->app);
    store_role(parcel->bytes, which, ROLE_SECOND, (uint64_t)(record->time_ms / 1000));
    store((uint8_t *)parcel->bytes, &earl.layout.shapes[which].roles[ROLE_NODE],
          (union value){.text = lane->node});
    if (!record_has(record, SLOT_WINDOW))
        return;
    store_cells(parcel->extension, STRUCT_EXTENSION, record, false);
    store_dcgm(parcel, record);
    store_role(parcel->bytes, which, ROLE_EXTENSION, (uintptr_t)parcel->extension);
}

void earl_report(enum ear_struct which, const struct lane_key *lane, const struct record *record)
{
    static const enum call calls[] = {
        [STRUCT_LOOP] = CALL_LOOPS, [STRUCT_APPLICATION] = CALL_APPLICATIONS, [STRUCT_EVENT] = CALL_EVENTS};
    struct parcel parcel;
    earl_pack(&parcel, which, lane, record, false);
    system_set_clock(record->time_ms);
    earl_call(calls[which], 0, parcel.bytes, 1);
}

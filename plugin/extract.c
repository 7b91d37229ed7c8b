#include "plugin/extract.h"

#include "common/wire.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DCGM_MAX_SETS = 32, DCGM_MAX_POSITION = 64, SMALLEST_PAGE_BYTES = 4096 };

/* In the order of EAR's dcgm_event_idx_t, which is the same from 5.0 to 7.5. */
static const uint16_t dcgm_slots[] = {
    SLOT_DCGM_GR_ENGINE_ACTIVE, SLOT_DCGM_SM_ACTIVE,     SLOT_DCGM_SM_OCCUPANCY,    SLOT_DCGM_TENSOR_ACTIVE,
    SLOT_DCGM_DRAM_ACTIVE,      SLOT_DCGM_FP64_ACTIVE,   SLOT_DCGM_FP32_ACTIVE,     SLOT_DCGM_FP16_ACTIVE,
    SLOT_DCGM_PCIE_TX_BYTES,    SLOT_DCGM_PCIE_RX_BYTES, SLOT_DCGM_NVLINK_TX_BYTES, SLOT_DCGM_NVLINK_RX_BYTES,
};

/* A number in the widest type of its kind: a double, or 64 bits. */
static inline union value load(const struct cell *cell, const uint8_t *bytes)
{
    const uint8_t *at = bytes + cell->offset;
    if (cell->kind >= KIND_U64)
        return (union value){.natural = wire_load(at, 8)};
    if (cell->kind == KIND_F32) {
        float real;
        memcpy(&real, at, sizeof real);
        return (union value){.real = real};
    }
    if (cell->kind == KIND_I32)
        return (union value){.integer = (int32_t)wire_load(at, 4)};
    return (union value){.natural = cell->kind == KIND_U32 ? wire_load(at, 4) : *at};
}

static bool is_real(const struct cell *cell)
{
    return cell->kind == KIND_F32 || cell->kind == KIND_F64;
}

static int64_t load_role(const struct shape *shape, enum role role, const uint8_t *bytes, int64_t otherwise)
{
    const struct cell *cell = &shape->roles[role];
    return cell->size > 0 && !is_real(cell) ? load(cell, bytes).integer : otherwise;
}

static const uint8_t *load_pointer(const struct shape *shape, enum role role, const uint8_t *bytes)
{
    const uint8_t *pointer = NULL;
    if (shape->roles[role].size > 0)
        memcpy(&pointer, bytes + shape->roles[role].offset, sizeof pointer);
    return pointer;
}

static const char *copy_text(char text[TEXT_MAX_BYTES + 1], const struct cell *cell, const uint8_t *bytes)
{
    const char *source = (const char *)bytes + cell->offset;
    size_t length = strnlen(source, MIN_OF(cell->size, (size_t)TEXT_MAX_BYTES));
    /* EAR's csv_ts.so turns empty texts into a space, in the struct that the next plug-in gets. */
    if (length == 1 && *source == ' ')
        length = 0;
    memcpy(text, source, length);
    text[length] = '\0';
    return text;
}

static void copy_cells(struct extractor *extractor, const struct shape *shape, const uint8_t *bytes)
{
    struct record *record = &extractor->record;
    const int64_t devices[] = {[SCOPE_NODE] = 1,
                               [SCOPE_SOCKET] = load_role(shape, ROLE_SOCKETS, bytes, WIDTH_SOCKET),
                               [SCOPE_GPU] = load_role(shape, ROLE_GPUS, bytes, WIDTH_GPU)};
    for (const struct cell *cell = shape->cells; cell < shape->cells + shape->cell_count; cell++) {
        if (cell->device >= devices[cell->scope])
            continue;
        if (cell->kind == KIND_STR) {
            if (extractor->text_count < EXTRACT_MAX_TEXTS) {
                const char *text = copy_text(extractor->texts[extractor->text_count++], cell, bytes);
                record_set(record, cell->slot, (union value){.text = text});
            }
        } else if (is_real(cell) == (cell->type == TYPE_REAL)) {
            record_set(record, cell->slot, load(cell, bytes));
        } else {
            enum value_type held = is_real(cell)                                      ? TYPE_REAL
                                   : cell->kind == KIND_I32 || cell->kind == KIND_I64 ? TYPE_INTEGER
                                                                                      : TYPE_NATURAL;
            record_set_number(record, cell->slot, value_number(load(cell, bytes), held));
        }
    }
}

void extract_struct(struct extractor *extractor, enum ear_struct which, const uint8_t *bytes)
{
    const struct shape *shape = &extractor->layout.shapes[which];
    extractor->lane = (struct lane_key){.job = (uint64_t)load_role(shape, ROLE_JOB, bytes, 0),
                                        .step = (uint32_t)load_role(shape, ROLE_STEP, bytes, 0),
                                        .app = (uint64_t)load_role(shape, ROLE_APP, bytes, 0),
                                        .node = copy_text(extractor->node, &shape->roles[ROLE_NODE], bytes)};
    extractor->second = load_role(shape, ROLE_SECOND, bytes, 0);
    extractor->text_count = 0;
    record_clear(&extractor->record);
    copy_cells(extractor, shape, bytes);
}

/*
 * EARL passes signatures between processes through shared memory, pointers included. Such a pointer can land
 * on nothing, or in what an allocator or a GPU driver has reserved without access, which msync and mincore
 * take for mapped. Linux copies a signal mask in before it refuses the operation, and so tells which it is.
 */
static bool is_readable(struct extractor *extractor, const void *bytes, size_t size)
{
    uintptr_t start = (uintptr_t)bytes;
    if (start < SMALLEST_PAGE_BYTES || start % sizeof(void *) != 0 || start + size <= start)
        return false;
    for (uintptr_t page = start / SMALLEST_PAGE_BYTES; page <= (start + size - 1) / SMALLEST_PAGE_BYTES;
         page++) {
        uintptr_t *known = &extractor->readable_pages[page % EXTRACT_KNOWN_PAGES];
        if (page != *known &&
            (syscall(SYS_rt_sigprocmask, -1, page * SMALLEST_PAGE_BYTES, NULL, _NSIG / 8) == 0 ||
             errno != EINVAL))
            return false;
        *known = page;
    }
    return true;
}

/* EAR passes link rates on as its source gives them: GPM in MiB/s, DCGM in B/s. */
static void add_link_unit(struct extractor *extractor)
{
    enum { API_NVML = 7, API_DCGMI = 21 };
    struct profiler_info info = {0};
    if (!extractor->describe_profiler)
        return;
    extractor->describe_profiler(&info);
    if (info.api == API_NVML || info.api == API_DCGMI)
        record_set_number(&extractor->record, SLOT_LINK_UNIT, info.api == API_NVML ? 1 << 20 : 1);
}

/* libear's own accessor prints six decimals in the job's locale, so the values are read where they lie. */
static void copy_dcgm(struct extractor *extractor, const uint8_t *extension)
{
    const struct shape *shape = &extractor->layout.shapes[STRUCT_EXTENSION];
    const struct shape *profile = &extractor->layout.shapes[STRUCT_PROFILE];
    int64_t set_count = load_role(shape, ROLE_SET_COUNT, extension, 0);
    int64_t gpus = MIN_OF(load_role(shape, ROLE_GPUS, extension, 0), WIDTH_GPU);
    const uint8_t *const *sets = (const void *)load_pointer(shape, ROLE_SETS, extension);
    if (!extractor->locate_dcgm || set_count <= 0 || set_count > DCGM_MAX_SETS || gpus <= 0 ||
        !is_readable(extractor, (const void *)sets, (size_t)set_count * sizeof *sets))
        return;
    for (unsigned metric = 0; metric < COUNT_OF(dcgm_slots); metric++) {
        int place[2] = {-1, -1};
        if (extractor->locate_dcgm((int)metric, &place) != 0 || place[0] < 0 || place[0] >= set_count ||
            place[1] < 0 || place[1] >= DCGM_MAX_POSITION ||
            !is_readable(extractor, sets[place[0]], (size_t)gpus * profile->size))
            continue;
        for (unsigned gpu = 0; gpu < gpus; gpu++) {
            const double *values =
                (const void *)load_pointer(profile, ROLE_VALUES, sets[place[0]] + gpu * profile->size);
            if (is_readable(extractor, values, (size_t)(place[1] + 1) * sizeof *values))
                record_set(&extractor->record, dcgm_slots[metric] + gpu,
                           (union value){.real = values[place[1]]});
        }
    }
    /* Values show that libear has loaded its profiler, without which it cannot be asked. */
    if (record_has(&extractor->record, SLOT_DCGM_PCIE_TX_BYTES) ||
        record_has(&extractor->record, SLOT_DCGM_NVLINK_TX_BYTES))
        add_link_unit(extractor);
}

void extract_extension(struct extractor *extractor, enum ear_struct which, const uint8_t *bytes)
{
    const struct shape *shape = &extractor->layout.shapes[STRUCT_EXTENSION];
    const uint8_t *extension = load_pointer(&extractor->layout.shapes[which], ROLE_EXTENSION, bytes);
    memset(extractor->readable_pages, 0, sizeof extractor->readable_pages);
    if (!is_readable(extractor, extension, shape->size))
        return;
    copy_cells(extractor, shape, extension);
    copy_dcgm(extractor, extension);
}

int64_t extract_time_ms(int64_t second, int64_t now_ms)
{
    if (second <= 0 || second > TIME_MAX_MS / 1000)
        return second <= 0 ? 0 : TIME_MAX_MS;
    int64_t late_ms = now_ms - second * 1000;
    /* The second can turn between EARL's look at the clock and ours. */
    return second * 1000 + (late_ms >= 0 && late_ms < 2000 ? MIN_OF(late_ms, 999) : 0);
}

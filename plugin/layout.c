#include "plugin/layout.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

struct member {
    const char *path;
    enum field_kind kind;
    bool per_gpu; /* neighbours that have this form one element of an array of structs */
    bool stored;
    unsigned slot; /* of element `first`; later elements take the slots that follow */
    enum role role;
    unsigned bytes;        /* of a text */
    unsigned count, first; /* of an array; the elements before `first` mean nothing */
    unsigned since, until; /* the releases that have it */
    unsigned needs;        /* the build options without which it is left out */
};

enum { GPUS = EAR_WITH_GPUS, WORKFLOWS = EAR_WITH_WORKFLOWS, STRUCT_ALIGNMENT = 8 };

#define TO(symbol) .stored = true, .slot = SLOT_##symbol
#define PER_GPU(name, kind) "signature.gpu_sig.gpu_data[]." name, kind, .per_gpu = true
#include "plugin/members.def"

static const struct {
    const struct member *members;
    size_t count;
    bool has_signature;
} structs[STRUCT_COUNT] = {
    [STRUCT_LOOP] = {loop_members, COUNT_OF(loop_members), true},
    [STRUCT_APPLICATION] = {application_members, COUNT_OF(application_members), true},
    [STRUCT_EVENT] = {event_members, COUNT_OF(event_members), false},
    [STRUCT_EXTENSION] = {extension_members, COUNT_OF(extension_members), false},
    [STRUCT_PROFILE] = {profile_members, COUNT_OF(profile_members), false},
};

/* NULL past the last. */
static const struct member *member_at(enum ear_struct which, size_t index)
{
    if (index < structs[which].count)
        return &structs[which].members[index];
    index -= structs[which].count;
    return structs[which].has_signature && index < COUNT_OF(signature_members) ? &signature_members[index]
                                                                               : NULL;
}

size_t field_kind_bytes(enum field_kind kind)
{
    return kind == KIND_STR ? 0 : kind == KIND_U8 ? 1 : kind <= KIND_F32 ? 4 : 8;
}

static void place(struct shape *shape, const struct member *member, const struct field *field)
{
    struct cell cell = {
        .offset = (uint16_t)field->offset, .size = (uint16_t)field->size, .kind = (uint8_t)field->kind};
    if (member->role != ROLE_NONE) {
        shape->roles[member->role] = cell;
        shape->roles[member->role].type = TYPE_INTEGER;
    }
    size_t count = MIN_OF(field->count, member->per_gpu ? WIDTH_GPU : MAX_OF(member->count, 1));
    for (size_t i = member->first; member->stored && i < count && shape->cell_count < SHAPE_MAX_CELLS; i++) {
        cell.offset = (uint16_t)(field->offset + i * field->stride);
        cell.slot = (uint16_t)(member->slot + i - member->first);
        const struct metric *metric = catalogue_at(cell.slot);
        cell.type = (uint8_t)metric->type;
        cell.scope = (uint8_t)metric->scope;
        cell.device = (uint8_t)(cell.slot - metric->slot);
        shape->cells[shape->cell_count++] = cell;
    }
}

static size_t align(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static bool is_built(const struct member *member, const struct ear_build *build)
{
    return build->release >= member->since && (member->until == 0 || build->release <= member->until) &&
           (build->options & member->needs) == member->needs;
}

/* The members of a GPU's struct that follow a float are all 8 bytes, so each takes 8 with its padding. */
static size_t gpu_stride(const struct ear_build *build)
{
    size_t stride = 0;
    for (size_t i = 0; i < COUNT_OF(signature_members); i++)
        if (signature_members[i].per_gpu && is_built(&signature_members[i], build))
            stride += STRUCT_ALIGNMENT;
    return stride;
}

static void lay_out(struct shape *shape, enum ear_struct which, const struct ear_build *build)
{
    size_t end = 0;
    bool in_gpu = false;
    const struct member *member;
    for (size_t i = 0; (member = member_at(which, i)); i++) {
        if (!is_built(member, build))
            continue;
        if (in_gpu && !member->per_gpu)
            end = align(end, STRUCT_ALIGNMENT) + (WIDTH_GPU - 1) * gpu_stride(build);
        in_gpu = member->per_gpu;
        size_t size = member->kind == KIND_STR ? member->bytes : field_kind_bytes(member->kind);
        struct field field = {.kind = member->kind,
                              .offset = align(end, member->kind == KIND_STR ? 1 : size),
                              .size = size,
                              .count = in_gpu ? WIDTH_GPU : MAX_OF(member->count, 1),
                              .stride = in_gpu ? gpu_stride(build) : size};
        place(shape, member, &field);
        end = field.offset + size * (in_gpu ? 1 : field.count);
    }
    shape->size = align(end, STRUCT_ALIGNMENT);
}

void layout_of_build(struct layout *layout, const struct ear_build *build)
{
    memset(layout, 0, sizeof *layout);
    snprintf(layout->name, sizeof layout->name, "%s", build->layout);
    for (enum ear_struct which = 0; which < STRUCT_COUNT; which++)
        lay_out(&layout->shapes[which], which, build);
}

bool layout_add(struct layout *layout, enum ear_struct which, const struct field *field)
{
    const struct member *member;
    for (size_t i = 0; (member = member_at(which, i)); i++) {
        if (strcasecmp(member->path, field->path) != 0 || (!member->stored && member->role == ROLE_NONE))
            continue;
        if (member->kind != field->kind && (member->kind >= KIND_PTR || field->kind >= KIND_PTR))
            return false;
        place(&layout->shapes[which], member, field);
    }
    return true;
}

const char *layout_role_path(enum ear_struct which, enum role role)
{
    const struct member *member;
    for (size_t i = 0; (member = member_at(which, i)); i++)
        if (member->role == role)
            return member->path;
    return NULL;
}

void shape_drop(struct shape *shape, unsigned slot)
{
    size_t kept = 0;
    for (size_t i = 0; i < shape->cell_count; i++)
        if (shape->cells[i].slot != slot)
            shape->cells[kept++] = shape->cells[i];
    shape->cell_count = kept;
}

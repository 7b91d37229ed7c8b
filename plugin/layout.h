/* Where EAR's structs hold each value: worked out for a known build, or read from a file. */
#ifndef EARVIZ_LAYOUT_H
#define EARVIZ_LAYOUT_H

#include "common/ear_host.h"
#include "common/record.h"

enum ear_struct {
    STRUCT_LOOP,
    STRUCT_APPLICATION,
    STRUCT_EVENT,
    STRUCT_EXTENSION, /* what a signature's sig_ext points at */
    STRUCT_PROFILE,   /* one GPU's values of one DCGM set */
    STRUCT_COUNT,
};

enum field_kind { KIND_U8, KIND_U32, KIND_I32, KIND_F32, KIND_U64, KIND_I64, KIND_F64, KIND_PTR, KIND_STR };

/* Fields that say whose record it is, or how to read the rest. */
enum role {
    ROLE_NONE,
    ROLE_JOB,
    ROLE_STEP,
    ROLE_APP,
    ROLE_NODE,
    ROLE_SECOND,
    ROLE_GPUS,
    ROLE_SOCKETS,
    ROLE_EXTENSION,
    ROLE_SET_COUNT,
    ROLE_SETS,
    ROLE_VALUES,
    ROLE_COUNT,
};

enum { SHAPE_MAX_BYTES = 65535, SHAPE_MAX_CELLS = 256, LAYOUT_FILE_MAX_BYTES = 1 << 20 };

/* One value in a struct. A size of 0 marks one that the struct lacks. */
struct cell {
    uint16_t offset, size, slot;
    uint8_t kind, type; /* as EAR holds it, and as the slot does */
    uint8_t scope, device;
};

struct shape {
    size_t size, cell_count;
    struct cell roles[ROLE_COUNT];
    struct cell cells[SHAPE_MAX_CELLS];
};

struct layout {
    char name[TEXT_MAX_BYTES + 1];
    struct shape shapes[STRUCT_COUNT];
};

void layout_of_build(struct layout *layout, const struct ear_build *build);

/* Reads a table of offsets, whose form docs/recording.md gives. */
MUST_CHECK bool layout_read(struct layout *layout, const char *path, struct error *error);

/* A member of one of EAR's structs, named by its path within the struct. */
struct field {
    const char *path;
    enum field_kind kind;
    size_t offset, size, count, stride;
};

/* Adds a field, unless earviz has no use for it. False if it is of a kind that its metric cannot take. */
MUST_CHECK bool layout_add(struct layout *layout, enum ear_struct which, const struct field *field);

/* The path of the field that plays the role, or NULL. */
const char *layout_role_path(enum ear_struct which, enum role role);

/* 0 for a text, which has any size. */
size_t field_kind_bytes(enum field_kind kind);

/* Makes a struct's shape forget the slot. */
void shape_drop(struct shape *shape, unsigned slot);

#endif

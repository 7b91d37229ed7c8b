/* Reads a layout from a table of offsets. A wrong offset could hurt the job, so any doubt is an error. */
#include "plugin/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum layout_column { STRUCT, FIELD, OFFSET, SIZE, KIND, COUNT, STRIDE, COLUMNS };
enum { MAX_CELLS = 32 };

static const char *const column_names[] = {"struct", "field", "offset", "size", "kind", "count", "stride"};
static const char *const struct_names[] = {"loop_t", "application_t", "ear_event_t", "sig_ext_t",
                                           "gpuprof_t"};
static const char *const kind_names[] = {"u8", "u32", "i32", "f32", "u64", "i64", "f64", "ptr", "str"};

struct layout_parser {
    struct layout *layout;
    struct error *error;
    const char *separators; /* NULL until the header is found */
    size_t places[COLUMNS];
    size_t ends[STRUCT_COUNT]; /* of each struct's last field */
    struct layout known;
    char text[LAYOUT_FILE_MAX_BYTES + 2];
};

/* `count` if it is none of them. */
static size_t find_name(const char *const *names, size_t count, const char *name)
{
    size_t i = 0;
    while (i < count && strcasecmp(names[i], name) != 0)
        i++;
    return i;
}

static char *trim(char *cell)
{
    static const char padding[] = " \t\"'";
    cell += strspn(cell, padding);
    for (size_t length = strlen(cell); length > 0 && strchr(padding, cell[length - 1]); length--)
        cell[length - 1] = '\0';
    return cell;
}

/* Cells past the line's end are empty. Spaces separate only in runs, as in an aligned table. */
static void split(char *line, const char *separators, const char *cells[MAX_CELLS])
{
    for (size_t i = 0; i < MAX_CELLS; i++) {
        if (line && *separators == ' ')
            line += strspn(line, separators);
        cells[i] = line ? trim(strsep(&line, separators)) : "";
    }
}

static void try_header(struct layout_parser *reading, const char *line)
{
    static const char *const choices[] = {" \t", "\t", ",", ";", "|"};
    for (size_t choice = 0; choice < COUNT_OF(choices); choice++) {
        char copy[512];
        const char *cells[MAX_CELLS];
        size_t places[COLUMNS];
        size_t found = 0;
        snprintf(copy, sizeof copy, "%.511s", line);
        split(copy, choices[choice], cells);
        while (found < COLUMNS &&
               (places[found] = find_name(cells, MAX_CELLS, column_names[found])) < MAX_CELLS)
            found++;
        if (found == COLUMNS) {
            reading->separators = choices[choice];
            memcpy(reading->places, places, sizeof places);
        }
    }
}

static bool read_number(struct layout_parser *reading, const char *const *cells, enum layout_column column,
                        size_t *number)
{
    const char *text = cells[reading->places[column]];
    size_t digits = strspn(text, "0123456789");
    *number = strtoul(text, NULL, 10);
    return (digits > 0 && (text[digits] == '\0' || strcmp(text + digits, ".0") == 0) &&
            *number <= SHAPE_MAX_BYTES) ||
           error_set(reading->error, "%s is '%.40s', not a whole number from 0 to %d", column_names[column],
                     text, SHAPE_MAX_BYTES);
}

static bool read_field(struct layout_parser *reading, const char *const *cells, enum ear_struct which)
{
    struct field field = {.path = cells[reading->places[FIELD]]};
    if (!read_number(reading, cells, SIZE, &field.size))
        return false;
    if (strcmp(field.path, "*") == 0) {
        reading->layout->shapes[which].size = field.size;
        return true;
    }
    if (!read_number(reading, cells, OFFSET, &field.offset) ||
        !read_number(reading, cells, COUNT, &field.count) ||
        !read_number(reading, cells, STRIDE, &field.stride))
        return false;
    const char *kind = cells[reading->places[KIND]];
    field.kind = (enum field_kind)find_name(kind_names, COUNT_OF(kind_names), kind);
    if (field.kind > KIND_STR)
        return error_set(reading->error, "kind is '%.40s', not one of u8 u32 i32 f32 u64 i64 f64 ptr str",
                         kind);
    if (field.count == 0 || field.size == 0 ||
        (field.kind != KIND_STR && field.size != field_kind_bytes(field.kind)))
        return error_set(reading->error, "%zu values of %zu bytes do not suit kind %s", field.count,
                         field.size, kind);
    size_t end = field.offset + (field.count - 1) * field.stride + field.size;
    reading->ends[which] = MAX_OF(reading->ends[which], end);
    return layout_add(reading->layout, which, &field) ||
           error_set(reading->error, "%.80s cannot be of kind %s", field.path, kind);
}

/* Titles, comments and the rows of other structs are passed over. */
static bool read_line(struct layout_parser *reading, char *line)
{
    if (!reading->separators) {
        try_header(reading, line);
        return true;
    }
    const char *cells[MAX_CELLS];
    split(line, reading->separators, cells);
    size_t which = find_name(struct_names, STRUCT_COUNT, cells[reading->places[STRUCT]]);
    return which == STRUCT_COUNT || read_field(reading, cells, (enum ear_struct)which);
}

static bool check_struct(const struct layout_parser *reading, enum ear_struct which)
{
    static const enum role required[] = {ROLE_JOB, ROLE_STEP, ROLE_NODE, ROLE_SECOND};
    const struct shape *shape = &reading->layout->shapes[which];
    const char *name = struct_names[which];
    if (which > STRUCT_APPLICATION && reading->ends[which] == 0)
        return true;
    if (shape->size == 0)
        return error_set(reading->error, "no row with the field * gives the size of %s", name);
    if (reading->ends[which] > shape->size)
        return error_set(reading->error, "a field of %s ends at byte %zu, but the struct has %zu", name,
                         reading->ends[which], shape->size);
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        const char *path = layout_role_path(which, required[i]);
        if (path && shape->roles[required[i]].size == 0)
            return error_set(reading->error, "%s lacks the field %s", name, path);
    }
    return true;
}

static bool same_shape(const struct shape *a, const struct shape *b)
{
    size_t shared = 0;
    for (size_t i = 0; i < a->cell_count; i++)
        for (size_t j = 0; j < b->cell_count; j++)
            shared += a->cells[i].slot == b->cells[j].slot && a->cells[i].offset == b->cells[j].offset;
    return a->size == b->size && shared == b->cell_count &&
           a->roles[ROLE_EXTENSION].offset == b->roles[ROLE_EXTENSION].offset;
}

/* Events are alike in every release. What pointers lead to is known only if the loop is a known one. */
static void complete(struct layout_parser *reading)
{
    struct shape *shapes = reading->layout->shapes;
    for (size_t i = 0; i < ear_build_count; i++) {
        layout_of_build(&reading->known, &ear_builds[i]);
        bool same = same_shape(&shapes[STRUCT_LOOP], &reading->known.shapes[STRUCT_LOOP]);
        for (enum ear_struct which = STRUCT_EVENT; which < STRUCT_COUNT; which++)
            if (reading->ends[which] == 0 && (same || which == STRUCT_EVENT))
                shapes[which] = reading->known.shapes[which];
    }
}

/* Only ASCII matters, so dropping all other bytes reads UTF-16 and byte order marks as well. */
static void keep_ascii(char *text, size_t size)
{
    size_t kept = 0;
    for (size_t i = 0; i < size; i++)
        if (text[i] != '\0' && (unsigned char)text[i] < 0x80)
            text[kept++] = text[i];
    text[kept] = '\0';
}

static bool load_text(struct layout_parser *reading, const char *path)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return error_set(reading->error, "%s", strerror(errno));
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = 0;
    ssize_t got = 0;
    while (regular && (got = read(descriptor, reading->text + size, LAYOUT_FILE_MAX_BYTES + 1 - size)) > 0)
        size += (size_t)got;
    int cause = errno;
    close(descriptor);
    if (got < 0)
        return error_set(reading->error, "%s", strerror(cause));
    if (!regular || size > LAYOUT_FILE_MAX_BYTES)
        return error_set(reading->error, "it is not a regular file of at most 1 MiB");
    keep_ascii(reading->text, size);
    return true;
}

static bool parse(struct layout_parser *reading)
{
    char *line = reading->text;
    for (unsigned number = 1; *line; number++) {
        size_t length = strcspn(line, "\r\n");
        char *next = line + length + (strncmp(line + length, "\r\n", 2) == 0 ? 2 : line[length] != '\0');
        line[length] = '\0';
        if (!read_line(reading, line))
            return error_set(reading->error, "line %u: %s", number, reading->error->text);
        line = next;
    }
    if (!reading->separators)
        return error_set(reading->error, "no line names the columns struct, field, offset, size, kind, "
                                         "count and stride");
    for (enum ear_struct which = 0; which < STRUCT_COUNT; which++)
        if (!check_struct(reading, which))
            return false;
    complete(reading);
    return true;
}

bool layout_read(struct layout *layout, const char *path, struct error *error)
{
    struct layout_parser *reading =
        mmap(NULL, sizeof *reading, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reading == MAP_FAILED)
        return error_set(error, "out of memory");
    reading->layout = layout;
    reading->error = error;
    memset(layout, 0, sizeof *layout);
    const char *slash = strrchr(path, '/');
    snprintf(layout->name, sizeof layout->name, "%s", slash ? slash + 1 : path);
    bool done = load_text(reading, path) && parse(reading);
    munmap(reading, sizeof *reading);
    return done || error_set(error, "cannot use the layout %.1000s: %s", path, error->text);
}

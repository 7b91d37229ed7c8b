#include "common/catalogue.h"

#include "common/annotate.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define FROZEN(id, label) .paraver = {true, (id), (label), 1000000}
#define METRIC(symbol, id_, scope_, type_, nature_, records_, name_, column_, label_, ...) \
    {.id = (id_),                                                                          \
     .slot = SLOT_##symbol,                                                                \
     .width = WIDTH_##scope_,                                                              \
     .scope = SCOPE_##scope_,                                                              \
     .type = TYPE_##type_,                                                                 \
     .nature = NATURE_##nature_,                                                           \
     .records = IN_##records_,                                                             \
     .name = (name_),                                                                      \
     .column = (column_),                                                                  \
     .label = (label_),                                                                    \
     .unit = __VA_ARGS__},
const struct metric catalogue[] = {
#include "common/metrics.def"
};
#undef METRIC
const size_t catalogue_count = COUNT_OF(catalogue);

enum {
#define METRIC(symbol, ...) ROW_##symbol,
#include "common/metrics.def"
#undef METRIC
};

/* Look-up tables made by the compiler, because the plug-in may first need them in a signal handler. */
#define REPEAT_NODE(row) row,
#define REPEAT_SOCKET(row) row, row, row, row,
#define REPEAT_GPU(row) REPEAT_SOCKET(row) REPEAT_SOCKET(row)
#define REPEAT_EXTRA(row) row,
const uint16_t catalogue_row_of_slot[] = {
#define METRIC(symbol, id, scope, ...) REPEAT_##scope(ROW_##symbol)
#include "common/metrics.def"
#undef METRIC
};
_Static_assert(COUNT_OF(catalogue_row_of_slot) == SLOT_EXTRA + 1,
               "REPEAT_ macros must match the WIDTH_ constants");

static const uint16_t row_after_id[] = {
#define METRIC(symbol, id, ...) [id] = ROW_##symbol + 1,
#include "common/metrics.def"
#undef METRIC
};

const struct metric *catalogue_by_id(unsigned id)
{
    if (id >= COUNT_OF(row_after_id) || row_after_id[id] == 0)
        return NULL;
    return &catalogue[row_after_id[id] - 1];
}

const struct metric *catalogue_by_name(const char *name)
{
    for (size_t row = 0; row < ROW_EXTRA; row++)
        if (strcasecmp(catalogue[row].name, name) == 0)
            return &catalogue[row];
    return NULL;
}

/* Matches `column` against one spelling, which ends at a space or NUL. Returns the device number or -1. */
static int match_spelling(const char *spelling, const char *column, unsigned width)
{
    int device = 0;
    for (; *spelling != '\0' && *spelling != ' '; spelling++, column++) {
        if (*spelling == '#' && *column >= '0' && *column < '0' + (int)width)
            device = *column - '0';
        else if (*spelling == '#' || toupper((unsigned char)*spelling) != toupper((unsigned char)*column))
            return -1;
    }
    return *column == '\0' ? device : -1;
}

int catalogue_find_column(const char *column)
{
    for (const struct metric *metric = catalogue; metric->scope != SCOPE_EXTRA; metric++) {
        int device = match_spelling(metric->column, column, metric->width);
        if (device < 0 && metric->app_column)
            device = match_spelling(metric->app_column, column, metric->width);
        for (const char *alias = metric->aliases; device < 0 && alias; alias = strchr(alias, ' ')) {
            alias += *alias == ' ';
            device = match_spelling(alias, column, metric->width);
        }
        if (device >= 0)
            return metric->slot + device;
    }
    return -1;
}

const char *catalogue_column(unsigned slot, enum record_kind kind, char name[COLUMN_NAME_BYTES])
{
    const struct metric *metric = catalogue_at(slot);
    const char *column =
        kind == RECORD_APPLICATION && metric->app_column ? metric->app_column : metric->column;
    memcpy(name, column, strlen(column) + 1);
    char *mark = strchr(name, '#');
    if (mark)
        *mark = (char)('0' + slot - metric->slot);
    return name;
}

bool metric_is_measured(const struct metric *metric)
{
    return (metric->records & IN_LOOP) && metric->nature != NATURE_LABEL && !metric->quiet;
}

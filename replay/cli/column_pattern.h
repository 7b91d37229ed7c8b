/* The regular expressions by which configurations name columns of loops. They are not anchored. */
#ifndef EARVIZ_COLUMN_PATTERN_H
#define EARVIZ_COLUMN_PATTERN_H

#include "common/error.h"
#include "common/extras.h"

struct column_match {
    uint16_t slot;
    int device; /* the column's socket or GPU, else the number that group 1 matched, else -1 */
    bool whole; /* the pattern matched all of the name */
};

MUST_CHECK bool column_pattern_check(const char *pattern, struct error *error);

/* Lists the matching columns in the order of their slots and returns their number. `extras` may be NULL. */
size_t column_pattern_find(const char *pattern, const struct extras *extras,
                           struct column_match matches[SLOT_COUNT]);

#endif

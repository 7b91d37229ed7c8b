/* The columns of EAR's tables that hold a record's values, and the slots that they fill. */
#ifndef EARVIZ_DATABASE_FIELDS_H
#define EARVIZ_DATABASE_FIELDS_H

#include "common/record.h"
#include "replay/source/database/query.h"

enum { FIELDS_MAX = 80 };

/* Those that a query selects. All zero bytes are none. */
struct fields {
    const struct database_field *items[FIELDS_MAX];
    size_t count;
};

/* Adds the fields that the database has of a table, and appends each to the select list after a comma. */
void fields_select(struct fields *fields, struct query *query, const char *table);

/* Copies their values into the record, as those of a GPU or else of `device` 0. NULL stays absent. */
void fields_read(const struct fields *fields, const struct sql_cell *cells, unsigned device,
                 struct record *record);

#endif

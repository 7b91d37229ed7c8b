/* Which of EAR's tables and columns a database has, and the slots that they fill. */
#ifndef EARVIZ_SCHEMA_H
#define EARVIZ_SCHEMA_H

#include "common/record.h"
#include "replay/source/database/query.h"

/* Lists the columns, since no table holds a version. Fails if one is missing that every release has. */
MUST_CHECK bool schema_probe(struct database *database, struct error *error);

/* With a NULL column: whether the table is there. */
bool schema_has(const struct database *database, const char *table, const char *column);

/* The column of `jobs` that holds the job's id. */
const char *schema_job_column(const struct database *database);

/* The condition that joins `jobs j` and `applications a`. */
const char *schema_job_join(const struct database *database);

enum { FIELDS_MAX = 64 };

struct table_column {
    const char *table, *column;
    uint16_t slot;
    enum {
        FIELD_PLAIN,
        FIELD_NONZERO,  /* psql.so stores 0 in place of the value */
        FIELD_UNSIGNED, /* 32 bits without a sign, in a column that has one */
    } form;
};

/* Fields that a query selects. All zero bytes are none. */
struct fields {
    const struct table_column *items[FIELDS_MAX];
    size_t count;
};

/* Adds the fields that the database has of a table. */
void fields_add(struct fields *fields, const struct database *database, const char *table);

/* Appends each field to a select list, after a comma. */
void fields_select(const struct fields *fields, struct buffer *sql);

/* Copies the row's values, from column `first` on, into the record. NULL stays absent. */
void fields_read(const struct fields *fields, const PGresult *row, int first, struct record *record);

/* Likewise for the GPUs of `signatures s`, which take one column together. */
void fields_select_gpus(const struct fields *fields, struct buffer *sql);
void fields_read_gpus(const struct fields *fields, const PGresult *row, int column, struct record *record);

#endif

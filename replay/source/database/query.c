#include "replay/source/database/query.h"

#include <math.h>

enum { ROWS_PER_PROGRESS = 4096 };

const char *database_server(const struct database *database)
{
    return origin_name(database->login->driver->origin);
}

const struct database_column *database_column(const struct database *database, const char *table,
                                              const char *name)
{
    for (size_t i = 0; i < database->columns.count; i++) {
        const struct database_column *column = &database->columns.items[i];
        if (strcmp(column->table, table) == 0 && (!name || strcmp(column->name, name) == 0))
            return column;
    }
    return NULL;
}

static void put_name(struct query *query, const char *name)
{
    bool is_column = name[1] == '.';
    for (size_t i = 0; i < query->database->columns.count; i++) {
        const struct database_column *column = &query->database->columns.items[i];
        if (is_column && column->alias == *name && strcmp(column->name, name + 2) == 0) {
            buffer_format(&query->sql, "%c.%s", column->alias, column->stored_name);
            return;
        }
        if (!is_column && strcmp(column->table, name) == 0) {
            buffer_format(&query->sql, "%s %c", column->stored_table, column->alias);
            return;
        }
    }
    buffer_put(&query->sql, text_ends_with(name, ".local_id") ? "0" : "NULL");
}

static void put_parameter(struct query *query, struct sql_cell parameter)
{
    *ARRAY_PUSH(&query->parameters) = parameter;
    if (query->database->login->driver->numbered_parameters)
        buffer_format(&query->sql, "$%zu", query->parameters.count);
    else
        buffer_put(&query->sql, "?");
}

void query_put(struct query *query, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    for (char *rest = text.data; rest && *rest;) {
        char letter = *rest++;
        if (letter == '{')
            put_name(query, strsep(&rest, "}"));
        else if (letter == '?')
            put_parameter(query, query->arguments[*rest++ - '0']);
        else
            buffer_append(&query->sql, &letter, 1);
    }
    free(text.data);
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 128)
        text++;
    return *text == '\0';
}

void query_narrow(struct query *query, const char *expression, const struct sql_cell *choices, size_t count)
{
    if (count == 0 || count > QUERY_MAX_CHOICES)
        return;
    for (size_t i = 0; i < count; i++)
        if (choices[i].type == CELL_TEXT && !is_ascii(choices[i].text))
            return;
    query_put(query, " AND %s IN (", expression);
    for (size_t i = 0; i < count; i++) {
        put_parameter(query, choices[i]);
        buffer_put(&query->sql, i + 1 < count ? ", " : ")");
    }
}

struct running_query {
    const struct query *query;
    struct reporter *reporter;
    row_receiver *receive;
    void *context;
    uint64_t rows;
    bool stopped; /* by the receiver, whose error is complete */
};

static bool pass_row(void *context, const struct sql_cell *row, struct error *error)
{
    struct running_query *running = context;
    if (++running->rows % ROWS_PER_PROGRESS == 0)
        reporter_progress(running->reporter, running->query->task, running->rows, 0);
    running->stopped = !running->receive(running->context, row, error);
    return !running->stopped;
}

bool query_run(struct query *query, row_receiver *receive, void *context, struct error *error)
{
    struct database *database = query->database;
    const struct driver *driver = database->login->driver;
    struct running_query running = {query, database->running == 0 ? database->reporter : NULL, receive,
                                    .context = context};
    struct statement statement = {query->sql.data, query->parameters.items, query->parameters.count, pass_row,
                                  &running};
    void **connection = &database->connections[database->running++];
    struct buffer description = {0};
    if (!*connection)
        *connection = driver->connect(database->login, &description, error);
    bool done = *connection && driver->run(*connection, &statement, error);
    database->running--;
    if (running.rows >= ROWS_PER_PROGRESS)
        reporter_progress(running.reporter, query->task, 1, 1);
    if (!done && !running.stopped)
        error_format(error, "%s from %s, %s, failed: %s%s", query->task, database_server(database),
                     database->description, *connection ? "" : "it needs a second connection: ", error->text);
    free(description.data);
    free(query->sql.data);
    free(query->parameters.items);
    return done;
}

int64_t cell_integer(struct sql_cell cell)
{
    return cell.type == CELL_INTEGER ? cell.integer : cell.type == CELL_REAL ? llround(cell.real) : 0;
}

double cell_real(struct sql_cell cell)
{
    return cell.type == CELL_REAL ? cell.real : cell.type == CELL_INTEGER ? (double)cell.integer : NAN;
}

const char *cell_text(struct sql_cell cell)
{
    return cell.type == CELL_TEXT ? cell.text : "";
}

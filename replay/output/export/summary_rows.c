#include "replay/output/export/summary_rows.h"

#include "replay/output/export/csv_field.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct heading {
    size_t index;
    char key[];
};

struct summary_rows {
    FILE *stream, *spool;
    size_t count;
    struct buffer line, header;
    struct json json; /* writes to `line` */
    struct hash_table headings;
    ARRAY(const struct fact *) cells;
    ARRAY(size_t) widths; /* of the rows in the spool */
};

static bool has_key(const void *heading, const void *key)
{
    return strcmp(((const struct heading *)heading)->key, key) == 0;
}

/* The separator is a comma, as in pytokio's rows; quotes keep the text whole for any separator. */
static void put_text(struct buffer *line, const char *text)
{
    struct buffer field = {0};
    char *printable = text_printable(text, false);
    csv_field_text(&field, printable);
    char *plain = buffer_take(&field);
    buffer_format(line, *plain != '"' && strchr(plain, ',') ? "\"%s\"" : "%s", plain);
    free(plain);
    free(printable);
}

static void place(struct summary_rows *rows, const struct fact *fact)
{
    uint64_t hash = hash_text(0, fact->name);
    struct heading *heading = hash_table_find(&rows->headings, hash, has_key, fact->name);
    if (!heading) {
        heading = memory_zeroed(1, sizeof *heading + strlen(fact->name) + 1);
        heading->index = rows->cells.count;
        stpcpy(heading->key, fact->name);
        hash_table_add(&rows->headings, hash, heading);
        buffer_put(&rows->header, rows->cells.count > 0 ? "," : "");
        put_text(&rows->header, fact->name);
        (void)ARRAY_PUSH(&rows->cells);
    }
    rows->cells.items[heading->index] = fact;
}

static void put_csv(struct summary_rows *rows, const struct facts *facts, const struct findings *findings,
                    const struct step *step)
{
    struct buffer codes = {0};
    rows->line.size = 0;
    struct step_findings found = step ? findings_of_step(findings, step->id) : (struct step_findings){0};
    for (size_t i = 0; i < found.count; i++)
        buffer_format(&codes, "%s%s", i > 0 ? " " : "", found.items[i]->code);
    struct fact listed = {.name = "findings", .type = FACT_TEXT, .text = buffer_take(&codes)};
    for (size_t i = 0; i < facts->count; i++)
        place(rows, &facts->items[i]);
    if (step)
        place(rows, &listed);
    for (size_t i = 0; i < rows->cells.count; i++) {
        const struct fact *fact = rows->cells.items[i];
        buffer_append(&rows->line, ",", i > 0);
        if (fact && fact->type == FACT_TEXT)
            put_text(&rows->line, fact->text);
        else if (fact && isfinite(fact->number))
            fact_write_json(&(struct json){.text = &rows->line}, NULL, fact);
        rows->cells.items[i] = NULL;
    }
    buffer_put(&rows->line, "\n");
    fwrite(rows->line.data, 1, rows->line.size, rows->spool);
    *ARRAY_PUSH(&rows->widths) = rows->cells.count;
    free(listed.text);
}

/* docs/findings.md lists the members. */
static void put_finding(struct json *json, const struct finding *finding)
{
    const struct finding_place *places = finding->places.items;
    json_open_object(json, NULL);
    json_text(json, "code", finding->code);
    json_text(json, "title", finding->title);
    json_integer(json, "step_id", finding->step);
    json_open_array(json, "nodes");
    for (size_t i = 0; i < finding->places.count; i++)
        if (i == 0 || places[i].lane->node_index != places[i - 1].lane->node_index)
            json_text(json, NULL, places[i].lane->key.node);
    json_close(json);
    json_number(json, "energy_j", finding->energy_j);
    json_text(json, "text", finding->text);
    json_text(json, "method", finding->method);
    json_text(json, "advice", finding->advice);
    json_open_array(json, "places");
    for (size_t i = 0; i < finding->places.count; i++) {
        json_open_object(json, NULL);
        json_text(json, "node", places[i].lane->key.node);
        json_number(json, "gpu", places[i].gpu < 0 ? (double)NAN : places[i].gpu);
        json_number(json, "start_time", (double)places[i].from_ms / 1000);
        json_number(json, "end_time", (double)places[i].to_ms / 1000);
        json_number(json, "energy_j", places[i].energy_j);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

static void put_json(struct json *json, const struct facts *facts, const struct findings *findings,
                     const struct step *step)
{
    json_break(json, "\n");
    json_open_object(json, NULL);
    for (size_t i = 0; i < facts->count; i++)
        fact_write_json(json, facts->items[i].name, &facts->items[i]);
    if (step) {
        json_open_array(json, "findings");
        struct step_findings found = findings_of_step(findings, step->id);
        for (size_t i = 0; i < found.count; i++)
            put_finding(json, found.items[i]);
        json_close(json);
    }
    json_close(json);
}

struct summary_rows *summary_rows_open(FILE *stream, bool as_csv, struct error *error)
{
    FILE *spool = as_csv ? tmpfile() : NULL;
    if (as_csv && !spool) {
        error_format(error, "cannot make a temporary file for the rows: %s", strerror(errno));
        return NULL;
    }
    struct summary_rows *rows = memory_zeroed(1, sizeof *rows);
    *rows = (struct summary_rows){.stream = stream, .spool = spool};
    rows->json = (struct json){.text = &rows->line, .stream = stream, .spaced = true};
    if (!as_csv)
        json_open_array(&rows->json, NULL);
    return rows;
}

void summary_rows_add(struct summary_rows *rows, const struct facts *facts, const struct findings *findings,
                      const struct step *step)
{
    if (rows->spool)
        put_csv(rows, facts, findings, step);
    else
        put_json(&rows->json, facts, findings, step);
    rows->count++;
}

void summary_rows_add_job(struct summary_rows *rows, const struct summary *summary)
{
    for (size_t i = 0; i < summary->job->step_count; i++) {
        const struct step_summary *step = &summary->steps[i];
        if (step->logs.count == 0)
            summary_rows_add(rows, &step->facts, &summary->findings, step->step);
        for (size_t log = 0; log < step->logs.count; log++) {
            struct facts row = {0};
            facts_merge(&row, &step->facts);
            facts_merge(&row, step->logs.items[log]);
            summary_rows_add(rows, &row, &summary->findings, step->step);
            facts_destroy(&row);
        }
    }
}

/* Early rows lack the columns that later ones brought. */
static bool copy_spool(struct summary_rows *rows)
{
    fprintf(rows->stream, "%s\n", rows->count > 0 ? rows->header.data : "job_id,step_id");
    bool done = fflush(rows->spool) == 0 && !ferror(rows->spool) && fseek(rows->spool, 0, SEEK_SET) == 0;
    for (size_t row = 0; done && row < rows->count; row++) {
        ssize_t length = getline(&rows->line.data, &rows->line.capacity, rows->spool);
        done = length > 0;
        fwrite(rows->line.data, 1, done ? (size_t)length - 1 : 0, rows->stream);
        for (size_t width = rows->widths.items[row]; width < rows->cells.count; width++)
            fputc(',', rows->stream);
        fputc('\n', rows->stream);
    }
    return done;
}

bool summary_rows_finish(struct summary_rows *rows, struct error *error)
{
    if (rows->spool)
        return copy_spool(rows) ||
               error_set(error, "cannot keep the rows in a temporary file: %s", strerror(errno));
    json_break(&rows->json, rows->count > 0 ? "\n" : "");
    json_close(&rows->json);
    fputc('\n', rows->stream);
    return true;
}

void summary_rows_destroy(struct summary_rows *rows)
{
    if (!rows)
        return;
    if (rows->spool)
        fclose(rows->spool);
    hash_table_destroy(&rows->headings, free);
    free(rows->line.data);
    free(rows->header.data);
    free(rows->cells.items);
    free(rows->widths.items);
    free(rows);
}

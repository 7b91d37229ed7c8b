#include "replay/fleet/input/rows.h"

#include "replay/base/os/file.h"
#include "replay/model/selection.h"
#include "replay/source/csv/csv_number.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_SHARDS_NAMED = 40 };

void rows_reader_destroy(struct rows_reader *reader)
{
    for (size_t i = 0; i < reader->shard_sets.count; i++)
        free(reader->shard_sets.items[i].seen);
    free(reader->shard_sets.items);
    texts_destroy(&reader->keys);
}

bool rows_refuse(struct rows_file *file, const char *format, ...)
{
    struct buffer cause = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&cause, format, arguments);
    va_end(arguments);
    error_format(file->error, "%s, line %zu: %s", file->path, file->line, cause.data);
    free(cause.data);
    return false;
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

const char *rows_wanted_key(const struct rows_file *file, const char *key)
{
    const struct texts *keys = &file->reader->keys;
    char **found = bsearch(&key, keys->items, keys->count, sizeof(char *), compare_keys);
    return found ? *found : NULL;
}

/* False if the text is not "I/N". */
static bool note_shard(struct rows_reader *reader, const char *text)
{
    struct selection shard = {0};
    struct error ignored;
    if (!selection_set_shard(&shard, text, &ignored))
        return false;
    size_t at = 0;
    while (at < reader->shard_sets.count && reader->shard_sets.items[at].count != shard.shard_count)
        at++;
    if (at == reader->shard_sets.count)
        *ARRAY_PUSH(&reader->shard_sets) =
            (struct shard_set){shard.shard_count, memory_zeroed(shard.shard_count, sizeof(bool))};
    reader->shard_sets.items[at].seen[(shard.shard + shard.shard_count - 1) % shard.shard_count] = true;
    return true;
}

static bool take_number(struct rows_file *file, enum key key, const char *text,
                        const struct csv_number *number)
{
    if (!file->decimal_mark)
        file->decimal_mark = number->shown_mark;
    if (key != KEY_JOB_ID && key != KEY_STEP_ID)
        facts_add_number(&file->row, key, number->real);
    else if (number->whole && !number->shortened && !number->negative &&
             (key == KEY_JOB_ID || number->magnitude <= UINT32_MAX))
        facts_add_integer(&file->row, key, (int64_t)number->magnitude);
    else
        return rows_refuse(file, "%s is '%.80s', which is not an id with all its digits", key_table[key].name,
                           text);
    return true;
}

/* What is no number may still be a step's name or a flag. */
static bool take_word(struct rows_file *file, enum key key, const char *name, const char *text)
{
    uint32_t step;
    if (key == KEY_STEP_ID && step_parse(text, &step, file->error))
        facts_add_integer(&file->row, key, step);
    else if (!text_ends_with(name, "_id") &&
             (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0))
        facts_add_flag(&file->row, key, tolower((unsigned char)*text) == 't');
    else
        return rows_refuse(file, "%s is '%.80s', which is not a number", name, text);
    return true;
}

bool rows_take_value(struct rows_file *file, const char *name, const char *text)
{
    enum key key = facts_key_for(&file->row, name);
    if (key == KEY_SHARD && *text && !note_shard(file->reader, text))
        return rows_refuse(file, "shard is '%.80s', not I/N; did a spreadsheet take it for a date?", text);
    if (key < KEY_END && key_table[key].type == FACT_TEXT) {
        if (*text)
            facts_add_text(&file->row, key, text);
        return true;
    }
    struct csv_number number;
    struct csv_field field = {.text = text, .length = (uint32_t)strlen(text)};
    enum csv_number_status status = csv_number_read(field, file->decimal_mark, &number);
    if (status == NUMBER_AMBIGUOUS)
        return rows_refuse(
            file, "%s is '%.80s', where the comma could mark decimals or thousands; write 1.234 or 1234",
            name, text);
    return status == NUMBER_READ ? take_number(file, key, text, &number)
                                 : status == NUMBER_ABSENT || take_word(file, key, name, text);
}

bool rows_end_row(struct rows_file *file)
{
    if (!facts_find(&file->row, KEY_JOB_ID))
        return rows_refuse(file, "this row has no job_id");
    file->reader->receive(file->reader->context, &file->row);
    file->reader->rows++;
    facts_destroy(&file->row);
    return true;
}

static void note_empty_file(struct rows_reader *reader, const char *path)
{
    static const char digits[] = "0123456789";
    static const char joint[] = "-of-";
    const char *name = file_base_name(path);
    const char *end = strstr(name, joint);
    char *shard = NULL;
    if (end) {
        const char *start = end;
        while (start > name && strchr(digits, start[-1]))
            start--;
        const char *count = end + strlen(joint);
        shard = text_format("%.*s/%.*s", (int)(end - start), start, (int)strspn(count, digits), count);
    }
    reader->nameless_empty_files += !shard || !note_shard(reader, shard);
    free(shard);
}

bool rows_read(struct rows_reader *reader, const char *path, rows_format *format, struct error *error)
{
    static const enum key own_keys[] = {KEY_JOB_ID, KEY_STEP_ID, KEY_SHARD};
    if (reader->files++ == 0) {
        for (size_t i = 0; i < COUNT_OF(own_keys); i++)
            texts_add(&reader->keys, key_table[own_keys[i]].name);
        memory_sort(reader->keys.items, reader->keys.count, sizeof(char *), compare_keys);
    }
    struct rows_file file = {.reader = reader, .path = path, .line = 1, .decimal_mark = '.', .error = error};
    size_t before = reader->rows;
    bool done = format(&file);
    if (done && reader->rows == before)
        note_empty_file(reader, path);
    facts_destroy(&file.row);
    return done;
}

bool rows_check_shards(const struct rows_reader *reader, struct error *error)
{
    struct buffer names = {0};
    size_t missing = 0;
    for (size_t i = 0; i < reader->shard_sets.count; i++) {
        const struct shard_set *set = &reader->shard_sets.items[i];
        for (unsigned shard = 0; shard < set->count; shard++)
            if (!set->seen[shard] && missing++ < MOST_SHARDS_NAMED)
                buffer_format(&names, "%s%u/%u", missing > 1 ? ", " : "", shard + 1, set->count);
    }
    size_t empty = reader->nameless_empty_files;
    if (missing > empty) {
        error_format(error, "the summary rows are incomplete: shard%s %s%s %s missing", text_plural(missing),
                     names.data, missing > MOST_SHARDS_NAMED ? " and more" : "", missing == 1 ? "is" : "are");
        if (empty > 0)
            error_append(error, ", except for %zu that held no job", empty);
        error_append(error, "; write each with --format summary --json --shard I/N");
    }
    free(names.data);
    return missing <= empty;
}

#include "replay/source/csv/csv_row.h"

#include "replay/model/selection.h"
#include "replay/source/csv/csv_number.h"
#include "replay/source/csv/csv_old.h"

#include <math.h>
#include <stdio.h>

/* September 2001, well before EAR. */
#define EARLIEST_MS INT64_C(1000000000000)

#define NOT_SECONDS "is not a Unix time in seconds"
#define LOST_DIGITS "has lost digits, as when a spreadsheet saves what a narrow cell shows"

static void remark(struct csv_row *row, enum csv_flaw flaw, size_t at, const char *cause)
{
    if (flaw == FLAW_UNREADABLE || !(row->flaws >> flaw & 1))
        row->remarks[flaw] = (struct csv_remark){at, cause};
    row->flaws |= 1U << flaw;
}

static bool fail(struct csv_row *row, size_t at, const char *cause)
{
    remark(row, FLAW_UNREADABLE, at, cause);
    return false;
}

void csv_row_describe(const struct csv_row *row, struct csv_remark remark, char detail[CSV_DETAIL_BYTES])
{
    const struct csv_column *column = &row->layout->columns[remark.at];
    char name[COLUMN_NAME_BYTES];
    char value[41];
    bool whole = csv_field_copy(row->fields[remark.at], value, sizeof value);
    snprintf(detail, CSV_DETAIL_BYTES, ", column %zu (%.60s): \"%s%s\" %s", remark.at + 1,
             column->name ? column->name : ear_column_name(column->id, row->layout->kind, NULL, name), value,
             whole ? "" : "...", remark.cause);
}

static bool has_marks(const struct csv_field *field)
{
    return memchr(field->text, '.', field->length) || memchr(field->text, ',', field->length);
}

/* Learns the decimal mark from the row's numbers. False if they contradict each other. */
static bool survey(struct csv_row *row)
{
    char shown = 0;
    row->surveyed = true;
    for (size_t i = 0; i < row->layout->count; i++) {
        const struct csv_column *column = &row->layout->columns[i];
        struct csv_number number;
        bool numeric =
            column->reading == READ_REAL || column->reading == READ_WHOLE || column->id == COLUMN_TIME;
        if (!numeric || !has_marks(&row->fields[i]) ||
            csv_number_read(row->fields[i], 0, &number) != NUMBER_READ || !number.shown_mark)
            continue;
        if (shown && shown != number.shown_mark)
            return fail(
                row, i,
                "does not use points and commas as the numbers before it do; a spreadsheet may have taken "
                "decimal points for thousands separators, so use EAR's own file");
        shown = number.shown_mark;
    }
    if (shown)
        row->mark = shown;
    return true;
}

/* The slow way, for any spelling. *present is false for a blank. */
static bool read_number(struct csv_row *row, size_t at, struct csv_number *number, bool *present)
{
    if (!row->surveyed && has_marks(&row->fields[at]) && !survey(row))
        return false;
    enum csv_number_status status = csv_number_read(row->fields[at], row->mark, number);
    *present = status == NUMBER_READ;
    if (status == NUMBER_AMBIGUOUS)
        return fail(row, at,
                    "could have a decimal comma or a thousands separator; save the file without the latter");
    return status != NUMBER_INVALID || fail(row, at, "is not a number");
}

/* An id or a time, which is useless unless exact. */
static bool read_exact(struct csv_row *row, size_t at, struct csv_number *number)
{
    bool present;
    if (csv_plain_natural(&row->fields[at], &number->magnitude)) {
        *number = (struct csv_number){
            .real = (double)number->magnitude, .magnitude = number->magnitude, .whole = true};
        return true;
    }
    if (!read_number(row, at, number, &present))
        return false;
    if (!present)
        return fail(row, at, "gives no value, but one is needed");
    return !number->scaled || fail(row, at, LOST_DIGITS "; use EAR's own file");
}

static bool read_id(struct csv_row *row, unsigned column, uint64_t *id)
{
    struct csv_number number;
    size_t at = (size_t)row->layout->at[column];
    if (!read_exact(row, at, &number))
        return false;
    /* Batch and interactive steps are small negative numbers of 32 bits, which some print wider or signed. */
    *id = number.negative ? -number.magnitude : number.magnitude;
    bool fits = column == COLUMN_STEP ? *id <= UINT32_MAX || *id >= (uint64_t)INT32_MIN : !number.negative;
    return (number.whole && fits) || fail(row, at, "is not an id");
}

static bool read_step(struct csv_row *row)
{
    uint64_t id;
    if (read_id(row, COLUMN_STEP, &id)) {
        row->key.step = (uint32_t)id;
        return true;
    }
    char word[16];
    struct error unused;
    row->flaws = 0;
    return csv_field_copy(row->fields[row->layout->at[COLUMN_STEP]], word, sizeof word) &&
           step_parse(word, &row->key.step, &unused);
}

static bool has_nul(const struct csv_field *field)
{
    return memchr(field->text, '\0', field->length);
}

static bool read_node(struct csv_row *row)
{
    size_t at = (size_t)row->layout->at[COLUMN_NODE];
    row->key.node = row->node;
    if (has_nul(&row->fields[at]) ||
        !csv_field_copy(csv_field_trim(row->fields[at]), row->node, sizeof row->node) || *row->node == '\0' ||
        csv_field_labels_total(row->fields[at]) ||
        (row->layout->guessed && row->node[strspn(row->node, "0123456789.")] == '\0'))
        return fail(row, at, "is not the name of a node");
    return true;
}

bool csv_row_read_key(struct csv_row *row, struct csv_layout *layout, const struct csv_field *fields)
{
    row->layout = layout;
    row->fields = fields;
    row->flaws = 0;
    row->surveyed = false;
    row->key.app = 0;
    return read_id(row, COLUMN_JOB, &row->key.job) && read_step(row) &&
           (!csv_layout_has(layout, COLUMN_APP) || read_id(row, COLUMN_APP, &row->key.app)) && read_node(row);
}

static bool read_text(struct csv_row *row, size_t at)
{
    char *text = row->texts[row->text_count];
    if (has_nul(&row->fields[at]))
        return fail(row, at, "holds a zero byte");
    if (!csv_field_copy(row->fields[at], text, TEXT_MAX_BYTES + 1))
        remark(row, FLAW_LONG_TEXT, at, "is longer than 255 bytes");
    if (text[strspn(text, " ")] != '\0') {
        record_set(&row->record, row->layout->columns[at].id, (union value){.text = text});
        row->text_count++;
    }
    return true;
}

/* A column that the catalogue lacks may hold anything, and is kept as far as it holds numbers. */
static bool read_unknown(struct csv_row *row, size_t at)
{
    struct csv_column *column = &row->layout->columns[at];
    struct csv_number number;
    if (row->mark != ',' && csv_plain_real(&row->fields[at], '.', &number.real)) {
        number.shortened = false;
    } else {
        enum csv_number_status status = csv_number_read(row->fields[at], row->mark, &number);
        bool present;
        if (status == NUMBER_INVALID && column->id != COLUMN_UNUSED)
            remark(row, FLAW_TEXT_IN_EXTRA, at, "is not a number, unlike others in this column");
        if (status == NUMBER_INVALID || status == NUMBER_ABSENT)
            return true;
        if (status == NUMBER_AMBIGUOUS && !read_number(row, at, &number, &present))
            return false;
    }
    int slot = column->id != COLUMN_UNUSED ? column->id
                                           : extras_slot(row->extras, column->name, strlen(column->name));
    if (slot < 0) {
        remark(row, FLAW_NO_EXTRA, at,
               "is past the limit of 256 unknown columns with names of up to 95 bytes");
        return true;
    }
    column->id = (uint16_t)slot;
    if (record_has(&row->record, column->id))
        return fail(row, at, "stands in a second column of this name");
    if (number.shortened)
        remark(row, FLAW_LOST_DIGITS, at, LOST_DIGITS);
    record_set(&row->record, column->id, (union value){.real = number.real});
    return true;
}

/* A build of EAR for more devices prints zeros for those that a node lacks. */
static bool read_surplus(struct csv_row *row, size_t at)
{
    _Static_assert(WIDTH_GPU == 8 && WIDTH_SOCKET == 4, "the limits that the remarks name");
    struct csv_number number;
    enum csv_number_status status = csv_number_read(row->fields[at], row->mark, &number);
    if (status == NUMBER_AMBIGUOUS || (status == NUMBER_READ && fabs(number.real) > 0))
        remark(row, FLAW_SURPLUS_DEVICE, at,
               row->layout->columns[at].id == COLUMN_SURPLUS_GPU
                   ? "is of a GPU past the limit of 8 GPUs on a node"
                   : "is of a socket past the limit of 4 sockets on a node");
    return true;
}

static bool set_whole(struct csv_row *row, size_t at, const struct csv_number *number)
{
    unsigned slot = row->layout->columns[at].id;
    bool is_signed = catalogue_at(slot)->type == TYPE_INTEGER;
    uint64_t most = !is_signed ? (number->negative ? 0 : UINT64_MAX) : (uint64_t)INT64_MAX + number->negative;
    if (isnan(number->real))
        return true;
    if (number->scaled && slot >= SLOT_JOB_START && slot <= SLOT_EARL_END)
        return fail(row, at, LOST_DIGITS "; use EAR's own file");
    if (number->whole ? number->magnitude > most : fabs(number->real) >= (double)most) {
        remark(row, FLAW_OUT_OF_RANGE, at, "is out of range");
        return true;
    }
    /* A real among whole numbers is how a row shows that it is not of the layout that was guessed. */
    if (row->layout->guessed && !number->whole)
        return fail(row, at, "is not a whole number");
    if (number->whole) {
        record_set(&row->record, slot,
                   (union value){.natural = number->negative ? -number->magnitude : number->magnitude});
    } else {
        remark(row, FLAW_FRACTION, at, "is not a whole number");
        record_set_number(&row->record, slot, number->real);
    }
    return true;
}

/* All but the commonest fields. */
static bool read_other(struct csv_row *row, size_t at)
{
    const struct csv_column *column = &row->layout->columns[at];
    struct csv_number number;
    bool present;
    if (column->reading == READ_TEXT)
        return read_text(row, at);
    if (column->reading == READ_UNKNOWN)
        return read_unknown(row, at);
    if (column->reading == READ_SURPLUS)
        return read_surplus(row, at);
    /* EAR 5.2.0 to 5.2.2 print it as a character. */
    unsigned char first = (unsigned char)*row->fields[at].text;
    if (column->id == SLOT_JOB_TYPE && row->fields[at].length == 1 && first < ' ') {
        record_set(&row->record, column->id, (union value){.natural = first});
        return true;
    }
    if (!read_number(row, at, &number, &present))
        return false;
    if (!present)
        return true;
    if (number.shortened)
        remark(row, FLAW_LOST_DIGITS, at, LOST_DIGITS);
    if (column->reading == READ_WHOLE)
        return set_whole(row, at, &number);
    record_set(&row->record, column->id, (union value){.real = number.real});
    return true;
}

static bool read_slots(struct csv_row *row, char mark)
{
    const struct csv_column *columns = row->layout->columns;
    const struct csv_field *fields = row->fields;
    union value *values = row->record.values;
    row->record.time_ms = 0;
    row->record.present = row->layout->numbers;
    row->text_count = 0;
    for (size_t at = 0, count = row->layout->count; at < count; at++) {
        unsigned reading = columns[at].reading;
        unsigned slot = columns[at].id;
        if (reading == READ_WHOLE  ? csv_plain_natural(&fields[at], &values[slot].natural)
            : reading == READ_REAL ? csv_plain_real(&fields[at], mark, &values[slot].real)
                                   : reading == READ_NOTHING)
            continue;
        if (reading != READ_UNKNOWN && reading != READ_SURPLUS)
            slotset_remove(&row->record.present, slot);
        if (fields[at].length > 0 && !read_other(row, at))
            return false;
    }
    return true;
}

static bool read_ms(struct csv_row *row, unsigned column, int64_t *time_ms)
{
    struct csv_number number;
    size_t at = (size_t)row->layout->at[column];
    if (!read_exact(row, at, &number))
        return false;
    double ms = column == COLUMN_TIME_MS ? number.real : number.real * 1000;
    if (!(ms >= (row->layout->guessed && column == COLUMN_TIME ? (double)EARLIEST_MS : 0) &&
          ms <= (double)TIME_MAX_MS))
        return fail(row, at, column == COLUMN_TIME_MS ? "is not a Unix time" : NOT_SECONDS);
    *time_ms = (int64_t)(ms + 0.5);
    return true;
}

static bool read_time(struct csv_row *row)
{
    const struct csv_layout *layout = row->layout;
    int64_t *time_ms = &row->record.time_ms;
    if (!csv_layout_has(layout, COLUMN_TIME) && csv_layout_has(layout, COLUMN_TIME_MS))
        return read_ms(row, COLUMN_TIME_MS, time_ms);
    if (!csv_layout_has(layout, COLUMN_TIME)) {
        remark(row, FLAW_NO_DATE, (size_t)layout->at[COLUMN_ITERATIONS],
               "stands where other builds of EAR write the time, which leaves only ELAPSED");
        return read_ms(row, COLUMN_ELAPSED, time_ms);
    }
    if (!read_ms(row, COLUMN_TIME, time_ms))
        return false;
    if ((layout->old || csv_layout_has(layout, COLUMN_ITERATIONS)) && *time_ms < EARLIEST_MS)
        remark(row, FLAW_NO_DATE, (size_t)layout->at[COLUMN_TIME],
               "counts seconds from the start, as before EAR 4.2");
    int64_t exact_ms;
    if (csv_layout_has(layout, COLUMN_TIME_MS)) {
        if (read_ms(row, COLUMN_TIME_MS, &exact_ms) && exact_ms / 1000 == *time_ms / 1000)
            *time_ms = exact_ms;
        else
            remark(row, FLAW_TIMES_DIFFER, (size_t)layout->at[COLUMN_TIME_MS],
                   "does not agree with TIMESTAMP");
    }
    uint64_t elapsed_s;
    if (csv_layout_has(layout, COLUMN_ELAPSED) &&
        csv_plain_natural(&row->fields[layout->at[COLUMN_ELAPSED]], &elapsed_s))
        row->elapsed_s = (int64_t)elapsed_s;
    row->flaws &= ~(1U << FLAW_UNREADABLE);
    return true;
}

/* The columns that are not read must bear a guess out as well. */
static bool confirms_guess(struct csv_row *row)
{
    const struct csv_layout *layout = row->layout;
    for (unsigned column = COLUMN_DATE; column <= COLUMN_END_DATE; column++) {
        uint64_t plain;
        if (csv_layout_has(layout, column) && csv_plain_natural(&row->fields[layout->at[column]], &plain))
            return fail(row, (size_t)layout->at[column], "is not a date");
    }
    if (layout->blank_job_type && csv_field_trim(row->fields[layout->at[SLOT_JOB_TYPE]]).length > 0)
        return fail(row, (size_t)layout->at[SLOT_JOB_TYPE], "is not blank, though a field is missing");
    return true;
}

bool csv_row_read_values(struct csv_row *row)
{
    const struct csv_layout *layout = row->layout;
    row->elapsed_s = 0;
    if (layout->guessed && !confirms_guess(row))
        return false;
    /* A field may show that those before it were read with the wrong mark. */
    for (char mark = 0; mark != (row->mark ? row->mark : '.');) {
        mark = (char)(row->mark ? row->mark : '.');
        row->flaws = 0;
        if (!read_slots(row, mark) || (layout->kind != RECORD_APPLICATION && !read_time(row)))
            return false;
    }
    if (layout->old && csv_old_reorder_rates(layout, &row->record))
        remark(row, FLAW_MISNAMED_RATES, (size_t)layout->at[SLOT_IO_MBS],
               "is the memory bandwidth that TPI gives, so the header is in the wrong order");
    for (unsigned slot = SLOT_JOB_START; layout->kind == RECORD_APPLICATION && slot <= SLOT_EARL_END; slot++)
        if (record_number(&row->record, slot) * 1000 > (double)TIME_MAX_MS)
            remark(row, FLAW_BAD_TIME, (size_t)layout->at[slot], NOT_SECONDS);
    for (unsigned slot = SLOT_EVENT_TYPE; layout->kind == RECORD_EVENT && slot <= SLOT_EVENT_VALUE; slot++)
        if (!record_has(&row->record, slot))
            return fail(row, (size_t)layout->at[slot], "gives no value, but one is needed");
    return true;
}

/*
 * A year of rows is gigabytes, of which a few keys are wanted, and cJSON can only parse a whole text. So this
 * follows the structure itself and leaves only the strings' escapes to cJSON.
 */
#include "replay/fleet/input/rows.h"

#include "replay/source/decoder.h"
#include "replay/source/line_input.h"

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Packed UTF-16 takes two decoders. */
enum { BLOCK_BYTES = 1 << 16, MOST_DECODERS = 2 };

static const char blanks[] = " \t\r\n";

struct scanner {
    struct rows_file *file;
    int descriptor;
    struct decoder *decoder;
    const char *failure; /* why reading stopped early, or NULL */
    size_t next, end;    /* in `block` */
    int byte;            /* the next one that is not yet used */
    size_t size;
    char token[ROWS_MAX_TEXT_BYTES + 1 + LINE_SLACK_BYTES];
    char block[BLOCK_BYTES + 1];
};

/* False if nothing more comes. */
static bool read_block(struct scanner *scanner)
{
    scanner->next = scanner->end = 0;
    while (!scanner->failure && scanner->end + DECODER_LEAST_ROOM <= BLOCK_BYTES) {
        ssize_t size = decoder_read(scanner->decoder, scanner->descriptor, scanner->block + scanner->end,
                                    BLOCK_BYTES - scanner->end, &scanner->failure);
        if (size <= 0)
            break;
        scanner->end += (size_t)size;
    }
    scanner->block[scanner->end] = '\0';
    return scanner->end > 0;
}

/* Starts past a byte order mark. A failure shows in `failure`. */
static struct scanner *open_scanner(const char *path)
{
    struct scanner *scanner = memory_zeroed(1, sizeof *scanner);
    scanner->byte = ' ';
    scanner->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (scanner->descriptor < 0)
        scanner->failure = strerror(errno);
    for (size_t depth = 0; read_block(scanner) && depth < MOST_DECODERS; depth++)
        if (!decoder_push(&scanner->decoder, scanner->block, scanner->end))
            break;
    if (strncmp(scanner->block, "\xef\xbb\xbf", 3) == 0)
        scanner->next = 3;
    return scanner;
}

static void close_scanner(struct scanner *scanner)
{
    if (scanner->descriptor >= 0)
        close(scanner->descriptor);
    decoder_destroy(scanner->decoder);
    free(scanner);
}

/* An array of rows, or a row on each line, as jq -c writes them. */
static bool starts_rows(const char *start)
{
    start += strspn(start, blanks);
    if (*start == '{')
        return memmem(start, strcspn(start, "\n"), "\"job_id\"", strlen("\"job_id\"")) != NULL;
    if (*start != '[')
        return false;
    start += 1 + strspn(start + 1, blanks);
    return (*start == ']' && start[1 + strspn(start + 1, blanks)] == '\0') ||
           ((*start == ']' || *start == '{') && strstr(start, "\"job_id\""));
}

bool rows_json_detect(const char *path)
{
    struct scanner *scanner = open_scanner(path);
    bool found = starts_rows(scanner->block + scanner->next);
    close_scanner(scanner);
    return found;
}

static void advance(struct scanner *scanner)
{
    scanner->file->line += scanner->byte == '\n';
    bool more = scanner->next < scanner->end || read_block(scanner);
    scanner->byte = more ? (unsigned char)scanner->block[scanner->next++] : EOF;
}

static bool is_blank(int byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static int peek(struct scanner *scanner)
{
    while (is_blank(scanner->byte))
        advance(scanner);
    return scanner->byte;
}

static bool accept(struct scanner *scanner, int byte)
{
    bool found = peek(scanner) == byte;
    if (found)
        advance(scanner);
    return found;
}

static bool refuse_syntax(struct scanner *scanner, const char *expected)
{
    return scanner->byte == EOF ? rows_refuse(scanner->file, "the JSON is cut short; write the file again")
                                : rows_refuse(scanner->file, "this is not valid JSON: expected %s", expected);
}

/* What passes the limit is dropped here, and refused if it turns out to be wanted. */
static void keep(struct scanner *scanner)
{
    if (scanner->size < ROWS_MAX_TEXT_BYTES)
        scanner->token[scanner->size++] = (char)scanner->byte;
    advance(scanner);
}

/* Reads a string with its quotes, or a number or a word. */
static bool read_token(struct scanner *scanner)
{
    scanner->size = 0;
    if (peek(scanner) == '"') {
        for (keep(scanner); scanner->byte != '"'; keep(scanner)) {
            if (scanner->byte == '\\')
                keep(scanner);
            if (scanner->byte == EOF || scanner->byte == '\n')
                return refuse_syntax(scanner, "the end of a string");
        }
        keep(scanner);
    } else {
        while ((scanner->byte >= '+' && scanner->byte <= '9' && scanner->byte != ',') ||
               ((scanner->byte | ' ') >= 'a' && (scanner->byte | ' ') <= 'z'))
            keep(scanner);
    }
    scanner->token[scanner->size] = '\0';
    return scanner->size > 0 || refuse_syntax(scanner, "a value");
}

/* The token without its quotes and escapes, in place. NULL on failure. */
static char *token_text(struct scanner *scanner)
{
    char *token = scanner->token;
    if (scanner->size == ROWS_MAX_TEXT_BYTES) {
        rows_refuse(scanner->file, "a value is longer than %d bytes", ROWS_MAX_TEXT_BYTES);
        return NULL;
    }
    if (*token != '"')
        return token;
    if (!memchr(token, '\\', scanner->size)) {
        token[scanner->size - 1] = '\0';
        return token + 1;
    }
    cJSON *string = cJSON_Parse(token);
    if (!string) {
        rows_refuse(scanner->file, "this is not valid JSON: a string has a wrong escape");
        return NULL;
    }
    memcpy(token, string->valuestring, strlen(string->valuestring) + 1);
    cJSON_Delete(string);
    return token;
}

static bool skip_value(struct scanner *scanner)
{
    size_t depth = 0;
    do {
        int byte = peek(scanner);
        bool opens = byte == '[' || byte == '{';
        bool closes = depth > 0 && (byte == ']' || byte == '}');
        depth += (size_t)opens - (size_t)closes;
        if (opens || closes || (depth > 0 && (byte == ',' || byte == ':')))
            advance(scanner);
        else if (!read_token(scanner))
            return false;
    } while (depth > 0);
    return true;
}

static bool read_member(struct scanner *scanner)
{
    if (peek(scanner) != '"')
        return refuse_syntax(scanner, "a key in quotes");
    const char *name = read_token(scanner) ? token_text(scanner) : NULL;
    if (!name)
        return false;
    const char *key = rows_wanted_key(scanner->file, name);
    if (!accept(scanner, ':'))
        return refuse_syntax(scanner, "':'");
    if (!key)
        return skip_value(scanner);
    if (peek(scanner) == '[' || peek(scanner) == '{')
        return rows_refuse(scanner->file, "%s must be a single value", key);
    if (!read_token(scanner))
        return false;
    if (scanner->byte == EOF)
        return refuse_syntax(scanner, "more");
    if (strcmp(scanner->token, "null") == 0)
        return true;
    char *text = token_text(scanner);
    return text && rows_take_value(scanner->file, key, text);
}

static bool read_row(struct scanner *scanner)
{
    if (!accept(scanner, '{'))
        return refuse_syntax(scanner, "a row, which starts with '{'");
    do {
        if (!read_member(scanner))
            return false;
    } while (accept(scanner, ','));
    if (peek(scanner) != '}')
        return refuse_syntax(scanner, "',' or '}'");
    return rows_end_row(scanner->file) && accept(scanner, '}');
}

static bool read_array(struct scanner *scanner)
{
    if (accept(scanner, ']'))
        return true;
    do {
        if (!read_row(scanner))
            return false;
    } while (accept(scanner, ','));
    return accept(scanner, ']') || refuse_syntax(scanner, "',' or ']'");
}

bool rows_json_read(struct rows_file *file)
{
    struct scanner *scanner = open_scanner(file->path);
    scanner->file = file;
    bool done = true;
    /* Files joined with cat read as one. */
    while (done && peek(scanner) != EOF)
        done = accept(scanner, '[') ? read_array(scanner) : read_row(scanner);
    if (scanner->failure)
        done = rows_refuse(file, "%s", scanner->failure);
    else if (done && decoder_is_cut(scanner->decoder))
        done = refuse_syntax(scanner, "more");
    close_scanner(scanner);
    return done;
}

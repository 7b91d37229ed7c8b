#include "replay/output/terminal/text_lines.h"

#include "replay/base/os/terminal.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 60, WIDEST = 120, PIPED_WIDTH = 100 };

struct text_lines text_lines_for(FILE *stream)
{
    struct text_lines lines = {stream, PIPED_WIDTH, .unicode = terminal_speaks_utf8(),
                               .terminal = isatty(fileno(stream))};
    struct winsize size;
    if (lines.terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        lines.width = (size_t)MIN_OF(MAX_OF(size.ws_col - 1, NARROWEST), WIDEST);
    lines.colour = lines.terminal && !terminal_declines_colour() && !terminal_is_dumb();
    return lines;
}

static size_t count_characters(const char *text, size_t bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += ((unsigned char)text[i] & 0xc0) != 0x80;
    return count;
}

static char *showable(const struct text_lines *lines, const char *text)
{
    char *shown = text_printable(text, false);
    char *end = shown;
    for (const char *at = shown; *at; at++) {
        if (lines->unicode || (unsigned char)*at < 0x80)
            *end++ = *at;
        else if ((unsigned char)*at >= 0xc0 && strncmp(at, "°", strlen("°")) != 0)
            *end++ = '?';
    }
    *end = '\0';
    return shown;
}

static void put_toned(const struct text_lines *lines, enum tone tone, const char *text, size_t bytes)
{
    static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[32m", "\033[1;31m", "\033[36m"};
    bool toned = lines->colour && tone != TONE_PLAIN;
    fprintf(lines->stream, "%s%.*s%s", toned ? codes[tone] : "", (int)bytes, text, toned ? "\033[0m" : "");
}

void text_lines_put(const struct text_lines *lines, enum tone tone, size_t columns, const char *text)
{
    char *shown = showable(lines, text);
    put_toned(lines, tone, shown, strlen(shown));
    for (size_t used = count_characters(shown, strlen(shown)); used < columns; used++)
        fputc(' ', lines->stream);
    free(shown);
}

/* The bytes of the first word. A number stays with a short word after it, which is likely its unit. */
static size_t word_bytes(const char *text)
{
    enum { UNIT_BYTES = 4 };
    size_t bytes = strcspn(text, " ");
    bool number = bytes > 0 && text[bytes - 1] >= '0' && text[bytes - 1] <= '9' && text[bytes];
    size_t unit = number ? strcspn(text + bytes + 1, " ") : 0;
    return unit > 0 && unit <= UNIT_BYTES ? bytes + 1 + unit : bytes;
}

/* The bytes of the words that fit, and at least of one. */
static size_t fitting_bytes(const char *text, size_t columns)
{
    size_t bytes = word_bytes(text);
    while (text[bytes]) {
        size_t longer = bytes + 1 + word_bytes(text + bytes + 1);
        if (count_characters(text, longer) > columns)
            break;
        bytes = longer;
    }
    return bytes;
}

void text_lines_say(const struct text_lines *lines, const char *label, enum tone tone, const char *format,
                    ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    char *shown = showable(lines, text.data ? text.data : "");
    size_t margin = label ? TEXT_LINES_MARGIN : 0;
    /* In a pipe, whole lines serve grep better. */
    size_t columns = lines->terminal ? lines->width - margin : SIZE_MAX;
    for (const char *rest = shown; *rest; rest += strspn(rest, " ")) {
        size_t bytes = fitting_bytes(rest, columns);
        text_lines_put(lines, TONE_STRONG, margin, label && rest == shown ? label : "");
        put_toned(lines, tone, rest, bytes);
        fputc('\n', lines->stream);
        rest += bytes;
    }
    free(shown);
    free(text.data);
}

void text_lines_sparkline(const struct text_lines *lines, const double *levels, size_t count)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    const char *const *marks = lines->unicode && lines->terminal ? blocks : plain;
    struct buffer line = {0};
    for (size_t i = 0; i < count; i++)
        buffer_put(&line, isnan(levels[i]) ? " " : marks[lround(7 * fmin(fmax(levels[i], 0), 1))]);
    put_toned(lines, TONE_GRAPH, line.data ? line.data : "", line.size);
    free(line.data);
}

#include "replay/output/prose.h"

#include "replay/base/terminal.h"

#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NARROWEST = 60, WIDEST = 120, PIPED_WIDTH = 100 };

struct prose prose_for(FILE *stream)
{
    struct prose prose = {stream, PIPED_WIDTH, .unicode = terminal_speaks_utf8(),
                          .terminal = isatty(fileno(stream))};
    struct winsize size;
    if (prose.terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        prose.width = (size_t)MIN_OF(MAX_OF(size.ws_col - 1, NARROWEST), WIDEST);
    prose.colour = prose.terminal && !terminal_declines_colour() && !terminal_is_dumb();
    return prose;
}

static size_t count_characters(const char *text, size_t bytes)
{
    size_t count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += ((unsigned char)text[i] & 0xc0) != 0x80;
    return count;
}

static char *showable(const struct prose *prose, const char *text)
{
    char *shown = text_printable(text, false);
    char *end = shown;
    for (const char *at = shown; *at; at++) {
        if (prose->unicode || (unsigned char)*at < 0x80)
            *end++ = *at;
        else if ((unsigned char)*at >= 0xc0 && strncmp(at, "°", strlen("°")) != 0)
            *end++ = '?';
    }
    *end = '\0';
    return shown;
}

static void put_toned(const struct prose *prose, enum tone tone, const char *text, size_t bytes)
{
    static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[32m", "\033[1;31m", "\033[36m"};
    bool toned = prose->colour && tone != TONE_PLAIN;
    fprintf(prose->stream, "%s%.*s%s", toned ? codes[tone] : "", (int)bytes, text, toned ? "\033[0m" : "");
}

void prose_put(const struct prose *prose, enum tone tone, size_t columns, const char *text)
{
    char *shown = showable(prose, text);
    put_toned(prose, tone, shown, strlen(shown));
    for (size_t used = count_characters(shown, strlen(shown)); used < columns; used++)
        fputc(' ', prose->stream);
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

void prose_say(const struct prose *prose, const char *label, enum tone tone, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    char *shown = showable(prose, text.data ? text.data : "");
    size_t margin = label ? PROSE_MARGIN : 0;
    /* In a pipe, whole lines serve grep better. */
    size_t columns = prose->terminal ? prose->width - margin : SIZE_MAX;
    for (const char *rest = shown; *rest; rest += strspn(rest, " ")) {
        size_t bytes = fitting_bytes(rest, columns);
        prose_put(prose, TONE_STRONG, margin, label && rest == shown ? label : "");
        put_toned(prose, tone, rest, bytes);
        fputc('\n', prose->stream);
        rest += bytes;
    }
    free(shown);
    free(text.data);
}

void prose_sparkline(const struct prose *prose, const double *levels, size_t count)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    const char *const *marks = prose->unicode && prose->terminal ? blocks : plain;
    struct buffer line = {0};
    for (size_t i = 0; i < count; i++)
        buffer_put(&line, isnan(levels[i]) ? " " : marks[lround(7 * fmin(fmax(levels[i], 0), 1))]);
    put_toned(prose, TONE_GRAPH, line.data ? line.data : "", line.size);
    free(line.data);
}

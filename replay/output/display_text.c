#include "replay/output/display_text.h"

#include <string.h>

enum { MOST_TEXT_BYTES = 2000 };

static size_t character_bytes(const char *text)
{
    size_t size = 1;
    while ((text[size] & 0xc0) == 0x80)
        size++;
    return size;
}

static const char *ascii_replacement(const char *character, size_t size)
{
    static const char *const pairs[][2] = {{"°", "deg "}, {"·", "|"}, {"×", "x"}, {"–", "-"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strncmp(character, pairs[i][0], size) == 0)
            return pairs[i][1];
    return "?";
}

char *display_text_prepare(const char *text, bool ascii_only)
{
    char *printable = text_printable(text, false);
    struct buffer result = {0};
    for (const char *at = printable; *at && result.size < MOST_TEXT_BYTES; at += character_bytes(at)) {
        size_t size = character_bytes(at);
        if (size > 1 && ascii_only)
            buffer_put(&result, ascii_replacement(at, size));
        else
            buffer_append(&result, at, size);
    }
    free(printable);
    return buffer_take(&result);
}

size_t display_text_count(const char *text)
{
    size_t count = 0;
    for (; *text; text += character_bytes(text))
        count++;
    return count;
}

const char *display_text_skip(const char *text, size_t count)
{
    for (; *text && count > 0; count--)
        text += character_bytes(text);
    return text;
}

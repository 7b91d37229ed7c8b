#include "replay/base/unicode.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

enum { CHARACTER_MAX_BYTES = 4 };

/* Converts the character that `length` bytes hold and returns its size in UTF-8, or 0 if they are none. */
static size_t convert(const char *encoding, const char *text, size_t length, char out[CHARACTER_MAX_BYTES])
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return 0;
    size_t room = CHARACTER_MAX_BYTES;
    size_t result = iconv(converter, (char **)&text, &length, &out, &room);
    iconv_close(converter);
    return result == 0 ? CHARACTER_MAX_BYTES - room : 0;
}

/* Takes a character beyond ASCII. Returns its size in `out`, and sets *taken to its size in `text`. */
static size_t take_character(const char *text, size_t length, size_t *taken, char out[CHARACTER_MAX_BYTES])
{
    unsigned char first = (unsigned char)*text;
    *taken = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (*taken <= length && first <= 0xf4 && convert("UTF-8", text, *taken, out) == *taken)
        return *taken;
    *taken = 1;
    size_t size = first < 0xa0 ? convert("WINDOWS-1252", text, 1, out) : 0;
    if (size > 0)
        return size;
    /* Elsewhere it is Latin-1, whose bytes are their code points. */
    out[0] = (char)(0xc0 | first >> 6);
    out[1] = (char)(0x80 | (first & 0x3f));
    return 2;
}

bool unicode_copy(char *out, size_t size, const char *text, size_t length)
{
    size_t used = 0;
    size_t at = 0;
    while (at < length && used + 1 < size) {
        if ((unsigned char)text[at] < 0x80) {
            out[used++] = text[at++];
            continue;
        }
        char character[CHARACTER_MAX_BYTES];
        size_t taken;
        size_t bytes = take_character(text + at, length - at, &taken, character);
        if (used + bytes >= size)
            break;
        memcpy(out + used, character, bytes);
        used += bytes;
        at += taken;
    }
    out[used] = '\0';
    return at == length;
}

#include "replay/source/line_input.h"

#include "replay/source/decoder.h"

#include "replay/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 128 << 10, SNIFF_BYTES = 4096, MAX_DECODERS = 3 };

/* Moves the current line to the front of the window and appends to it. False if nothing more comes. */
static bool fill(struct line_input *input)
{
    if (input->state != INPUT_READING)
        return false;
    memmove(input->window, input->window + input->start, input->end - input->start);
    input->end -= input->start;
    input->next -= input->start;
    input->start = 0;
    if (input->end > input->capacity / 2) {
        input->capacity *= 2;
        input->window = memory_resize(input->window, input->capacity + LINE_SLACK_BYTES, 1);
    }
    ssize_t size = decoder_read(input->decoder, input->descriptor, input->window + input->end,
                                input->capacity - input->end, &input->cause);
    if (size <= 0)
        input->state = size < 0 ? INPUT_FAILED : decoder_is_cut(input->decoder) ? INPUT_CUT : INPUT_ENDED;
    else
        input->end += (size_t)size;
    memset(input->window + input->end, 0, LINE_SLACK_BYTES);
    return size > 0;
}

void line_input_open(struct line_input *input, const char *path)
{
    size_t capacity = MAX_OF(input->capacity, (size_t)FIRST_CAPACITY);
    char *window = memory_resize(input->window, capacity + LINE_SLACK_BYTES, 1);
    *input = (struct line_input){.text = window, .window = window, .capacity = capacity, .newline = '\n'};
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0) {
        input->state = INPUT_FAILED;
        input->cause = strerror(errno);
    }
    for (unsigned depth = 0;; depth++) {
        while (input->end < SNIFF_BYTES && fill(input))
            continue;
        if (depth == MAX_DECODERS || !decoder_push(&input->decoder, input->window, input->end))
            break;
        input->state = INPUT_READING;
        input->end = 0;
    }
    size_t head = MIN_OF(input->end, (size_t)SNIFF_BYTES * 4);
    if (!memchr(input->window, '\n', head) && memchr(input->window, '\r', head - (head > 0)))
        input->newline = '\r';
}

void line_input_close(struct line_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    decoder_destroy(input->decoder);
}

void line_input_destroy(struct line_input *input)
{
    free(input->window);
}

/* Extends the line that begins at `start` to the next ending. */
static bool advance(struct line_input *input)
{
    size_t searched = input->next - input->start;
    const char *ending;
    do {
        ending = memchr(input->window + input->start + searched, input->newline,
                        input->end - input->start - searched);
        searched = (ending ? (size_t)(ending - input->window) : input->end) - input->start;
    } while (!ending && searched <= LINE_MAX_BYTES && fill(input));
    input->text = input->window + input->start;
    if (searched > LINE_MAX_BYTES) {
        input->state = INPUT_FAILED;
        input->cause = "a line is longer than the limit of 1 MiB";
        return false;
    }
    if (!ending && (input->next == input->end || input->state != INPUT_ENDED))
        return false;
    input->next = input->start + searched + (ending != NULL);
    input->terminated = ending;
    /* Files that were converted twice have two of them. */
    for (input->length = searched; input->length > 0 && input->text[input->length - 1] == '\r';)
        input->length--;
    return true;
}

bool line_input_next(struct line_input *input)
{
    input->start = input->next;
    input->line += 1 + input->joined;
    input->joined = 0;
    if (!advance(input))
        return false;
    /* Files that were concatenated have a byte order mark in the middle too. */
    while (input->length >= 3 && memcmp(input->text, "\xef\xbb\xbf", 3) == 0) {
        input->start += 3;
        input->text += 3;
        input->length -= 3;
    }
    return true;
}

bool line_input_join(struct line_input *input)
{
    if (!advance(input))
        return false;
    input->joined++;
    return true;
}

void line_input_unjoin(struct line_input *input)
{
    input->next = input->start;
    input->joined = 0;
    advance(input);
}

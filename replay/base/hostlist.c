#include "replay/base/hostlist.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"

enum { MAX_DIGITS = 18, MAX_BRACKETS = 8, BRIEF_BYTES = 160 };

struct expansion {
    const char *list, *end; /* the whole list, and the end of the part being expanded */
    struct texts *names;    /* NULL while only counting */
    size_t count;
    struct error *error;
    char name[HOSTLIST_MAX_NAME_BYTES + 1];
};

static bool refuse(struct expansion *expansion, const char *at, const char *why)
{
    return error_set(expansion->error, "host list '%.80s', character %zu: %s; write it as cn[01-16,20]",
                     expansion->list, (size_t)(at - expansion->list) + 1, why);
}

static bool read_number(struct expansion *expansion, const char **at, unsigned long long *number)
{
    size_t digits = strspn(*at, DIGITS);
    if (digits == 0 || digits > MAX_DIGITS)
        return refuse(expansion, *at, digits ? "the number is too long" : "a number is missing");
    *number = strtoull(*at, NULL, 10);
    *at += digits;
    return true;
}

static bool add_count(struct expansion *expansion, size_t count)
{
    expansion->count += count;
    return expansion->count <= HOSTLIST_MAX_NAMES ||
           refuse(expansion, expansion->end, "more than 1048576 names");
}

/* Expands from `at` on, after the first `used` characters of the name. */
/* NOLINTNEXTLINE(misc-no-recursion): once per bracket, and MAX_BRACKETS bounds that */
static bool expand(struct expansion *expansion, const char *at, size_t used, unsigned brackets)
{
    for (; at < expansion->end && *at != '[' && used <= HOSTLIST_MAX_NAME_BYTES; at++) {
        if (*at == ']')
            return refuse(expansion, at, "']' has no '['");
        expansion->name[used++] = *at;
    }
    if (used > HOSTLIST_MAX_NAME_BYTES)
        return refuse(expansion, at, "the name is longer than 255 characters");
    if (at == expansion->end) {
        expansion->name[used] = '\0';
        if (expansion->names)
            texts_add(expansion->names, expansion->name);
        return add_count(expansion, 1);
    }
    const char *close = memchr(at, ']', (size_t)(expansion->end - at));
    if (!close || brackets == MAX_BRACKETS)
        return refuse(expansion, at, close ? "too many brackets" : "'[' has no ']'");
    while (at != close) {
        int width = (int)strspn(++at, DIGITS);
        unsigned long long first;
        if (!read_number(expansion, &at, &first))
            return false;
        unsigned long long last = first;
        if (*at == '-' && (at++, !read_number(expansion, &at, &last)))
            return false;
        if (last < first || (at != close && *at != ','))
            return refuse(expansion, at, last < first ? "the range runs backwards" : "',' or ']' is missing");
        /* To count, the longest name of a range stands for all. */
        size_t before = expansion->count;
        for (unsigned long long number = expansion->names ? first : last; number <= last; number++) {
            int length =
                snprintf(expansion->name + used, sizeof expansion->name - used, "%0*llu", width, number);
            if (!expand(expansion, close + 1, used + (size_t)length, brackets + 1))
                return false;
        }
        size_t others = MIN_OF(last - first, (unsigned long long)HOSTLIST_MAX_NAMES);
        if (!expansion->names && !add_count(expansion, others * (expansion->count - before)))
            return false;
    }
    return true;
}

static bool expand_parts(struct expansion *expansion)
{
    for (const char *at = expansion->list; *(at += strspn(at, SEPARATORS)); at = expansion->end) {
        bool inside = false;
        for (expansion->end = at; *expansion->end && (inside || !strchr(SEPARATORS, *expansion->end));
             expansion->end++)
            inside = *expansion->end == '[' || (inside && *expansion->end != ']');
        if (!expand(expansion, at, 0, 0))
            return false;
    }
    return expansion->count > 0 || refuse(expansion, expansion->list, "it names no node");
}

bool hostlist_expand(const char *list, struct texts *names, struct error *error)
{
    /* Counted first, so that a list past the limit is refused before it takes memory. */
    return expand_parts(&(struct expansion){.list = list, .error = error, .count = names->count}) &&
           expand_parts(&(struct expansion){.list = list, .error = error, .names = names});
}

/* The length of a name without its final number. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && length - stem < MAX_DIGITS && strchr(DIGITS, name[stem - 1]))
        stem--;
    return stem;
}

static bool same_stem(const char *a, const char *b)
{
    size_t stem = stem_length(a);
    return a[stem] && stem == stem_length(b) && b[stem] && strncmp(a, b, stem) == 0;
}

/* Whether the number `next` comes `distance` after `first` in a range that starts with `first`. */
static bool continues(const char *first, const char *next, size_t distance)
{
    char expected[32];
    snprintf(expected, sizeof expected, "%0*llu", (int)strlen(first), strtoull(first, NULL, 10) + distance);
    return strcmp(expected, next) == 0;
}

char *hostlist_compress(const char *const *names, size_t count)
{
    struct buffer list = {0};
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && same_stem(names[first], names[end]);)
            end++;
        buffer_put(&list, first > 0 ? "," : "");
        if (end == first + 1) {
            buffer_put(&list, names[first]);
            continue;
        }
        size_t stem = stem_length(names[first]);
        buffer_append(&list, names[first], stem);
        for (size_t low = first, high; low < end; low = high + 1) {
            for (high = low;
                 high + 1 < end && continues(names[low] + stem, names[high + 1] + stem, high + 1 - low);)
                high++;
            buffer_format(&list, "%c%s", low == first ? '[' : ',', names[low] + stem);
            if (high > low)
                buffer_format(&list, "-%s", names[high] + stem);
        }
        buffer_put(&list, "]");
    }
    return buffer_take(&list);
}

char *hostlist_brief(const char *const *names, size_t count)
{
    char *list = hostlist_compress(names, count);
    if (strlen(list) <= BRIEF_BYTES)
        return list;
    char *brief = text_format("%.*s... (%zu in all)", BRIEF_BYTES, list, count);
    free(list);
    return brief;
}

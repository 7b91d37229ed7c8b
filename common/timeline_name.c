#include "common/timeline_name.h"

#include <string.h>
#include <sys/stat.h>

#define TAIL_MARK ".tail-"
#define DAEMON_MARK "_eard_"

/* Built by hand: the plug-in names files inside signal handlers, where snprintf is not safe. */
struct name {
    char *text;
    size_t size, used;
};

static void put(struct name *name, char c)
{
    if (name->used < name->size)
        name->text[name->used] = c;
    name->used++;
}

static void put_text(struct name *name, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        put(name, text[i]);
}

static void put_number(struct name *name, uint64_t number, unsigned base, size_t least_digits)
{
    char digits[20];
    size_t count = 0;
    for (; number > 0 || count < least_digits; number /= base)
        digits[count++] = "0123456789abcdef"[number % base];
    while (count > 0)
        put(name, digits[--count]);
}

static bool finish(struct name *name)
{
    put_text(name, TIMELINE_SUFFIX, sizeof TIMELINE_SUFFIX);
    return name->used <= name->size;
}

static bool name_file(char *path, size_t size, const char *prefix, const char *mark, const char *node,
                      uint64_t job)
{
    struct name name = {.size = size};
    name.text = path;
    size_t length = strlen(prefix);
    struct stat status;
    put_text(&name, prefix, length);
    if (length == 0 || prefix[length - 1] == '/')
        put_text(&name, "earviz", strlen("earviz"));
    else if (stat(prefix, &status) == 0 && S_ISDIR(status.st_mode))
        put_text(&name, "/earviz", strlen("/earviz"));
    put_text(&name, mark, strlen(mark));
    for (const char *c = node; *c; c++)
        put(&name, (char)(*c == '/' || (unsigned char)*c <= ' ' || *c == '\x7f' ? '-' : *c));
    put(&name, '_');
    put_number(&name, job, 10, 1);
    return finish(&name);
}

bool timeline_name(char *path, size_t size, const char *prefix, const char *node, uint64_t job)
{
    return name_file(path, size, prefix, "_", node, job);
}

bool timeline_daemon_name(char *path, size_t size, const char *prefix, const char *node, uint64_t job)
{
    return name_file(path, size, prefix, DAEMON_MARK, node, job);
}

bool timeline_tail_name(char *path, size_t size, const char *node_path, uint64_t writer, uint64_t number)
{
    struct name name = {.size = size};
    name.text = path;
    put_text(&name, node_path, timeline_stem_length(node_path));
    put_text(&name, TAIL_MARK, strlen(TAIL_MARK));
    put_number(&name, writer, 16, 16);
    put(&name, '-');
    put_number(&name, number, 10, 6);
    return finish(&name);
}

static size_t length_without_suffix(const char *path)
{
    size_t length = strlen(path);
    size_t suffix = strlen(TIMELINE_SUFFIX);
    return length >= suffix && strcmp(path + length - suffix, TIMELINE_SUFFIX) == 0 ? length - suffix
                                                                                    : length;
}

size_t timeline_stem_length(const char *path)
{
    size_t length = length_without_suffix(path);
    size_t start = length;
    while (start > 0 && strchr("0123456789abcdef-", path[start - 1]))
        start--;
    /* The mark's own dash was passed over with the digits. */
    size_t mark = strlen(TAIL_MARK) - 1;
    return start >= mark && strncmp(path + start - mark, TAIL_MARK, mark + 1) == 0 ? start - mark : length;
}

bool timeline_is_tail(const char *path)
{
    return timeline_stem_length(path) < length_without_suffix(path);
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool timeline_is_of_daemon(const char *path)
{
    return strstr(base_name(path), DAEMON_MARK) != NULL;
}

bool timeline_named_job(const char *path, uint64_t *job)
{
    enum { MOST_DIGITS = 19 };
    const char *name = base_name(path);
    const char *suffix = strrchr(name, '.');
    bool has_marks = suffix && strcmp(suffix, MARKS_SUFFIX) == 0;
    if (!suffix || (!has_marks && strcmp(suffix, TIMELINE_SUFFIX) != 0))
        return false;
    const char *end = has_marks ? suffix : name + timeline_stem_length(name);
    const char *start = end;
    while (start > name && start[-1] >= '0' && start[-1] <= '9')
        start--;
    /* One underscore stands before the job, and another before the node. */
    if (start == end || start == name || end - start > MOST_DIGITS || start[-1] != '_' ||
        strchr(name, '_') == start - 1)
        return false;
    for (*job = 0; start < end; start++)
        *job = *job * 10 + (uint64_t)(*start - '0');
    return true;
}

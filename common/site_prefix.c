#include "common/site_prefix.h"

#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SHARED_MODE = 01777, PRIVATE_MODE = 0700, GROUP_MODE = 0750, DAY_SECONDS = 86400 };

struct site_fields {
    char user[NAME_MAX + 1], year[12], month[12];
};

/* A container may not know the user. */
static void name_user(struct site_fields *fields)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[4096];
    getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found);
    const char *name = found ? found->pw_name : getenv("USER");
    if (name && *name && *name != '.' && !strchr(name, '/'))
        snprintf(fields->user, sizeof fields->user, "%s", name);
    else
        snprintf(fields->user, sizeof fields->user, "%u", (unsigned)geteuid());
}

/* Not gmtime_r: its first call would fix the job's time zone, and it takes a lock that a fork can leave held.
 */
static void name_month(struct site_fields *fields, int64_t second)
{
    static const int month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year = 1970;
    int month = 0;
    for (int64_t day = second / DAY_SECONDS;;) {
        bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        day -= month_days[month] + (month == 1 && leap);
        if (day < 0)
            break;
        month = (month + 1) % 12;
        year += month == 0;
    }
    snprintf(fields->year, sizeof fields->year, "%04d", year);
    snprintf(fields->month, sizeof fields->month, "%02d", month + 1);
}

static const char *field_text(const struct site_fields *fields, char letter)
{
    switch (letter) {
    case 'u':
        return fields->user;
    case 'Y':
        return fields->year;
    case 'm':
        return fields->month;
    case '%':
        return "%";
    default:
        return NULL;
    }
}

bool site_prefix_expand(struct site_prefix *prefix, const char *pattern, int64_t second, struct error *error)
{
    if (*pattern != '/')
        return error_set(error, "EARVIZ_SITE_PREFIX must be an absolute path, not %.200s.", pattern);
    struct site_fields fields = {0};
    name_user(&fields);
    memset(fields.year, SITE_PREFIX_ANY_DIGIT, 4);
    memset(fields.month, SITE_PREFIX_ANY_DIGIT, 2);
    if (second >= 0)
        name_month(&fields, second);
    size_t used = 0;
    prefix->own_from = SIZE_MAX;
    for (const char *at = pattern; *at; at++) {
        const char *field = *at == '%' ? field_text(&fields, at[1]) : NULL;
        size_t length = field ? strlen(field) : 1;
        if (used + length >= sizeof prefix->text)
            return error_set(error, "EARVIZ_SITE_PREFIX=%.200s... is too long for a path.", pattern);
        if (field == fields.user)
            prefix->own_from = MIN_OF(prefix->own_from, used);
        memcpy(prefix->text + used, field ? field : at, length);
        used += length;
        at += field != NULL;
    }
    prefix->text[used] = '\0';
    return true;
}

static bool is_trusted(const struct stat *status)
{
    return status->st_uid == 0 || status->st_uid == geteuid();
}

mode_t site_prefix_own_mode(int directory)
{
    struct stat status;
    bool for_group = fstat(directory, &status) == 0 && is_trusted(&status) && (status.st_mode & S_ISGID);
    return for_group ? GROUP_MODE : PRIVATE_MODE;
}

/* Returns 0 or errno. */
static int make_directory(int parent, const char *name, bool own)
{
    if (mkdirat(parent, name, own ? site_prefix_own_mode(parent) : SHARED_MODE) != 0)
        return errno == EEXIST ? 0 : errno;
    /* The umask must not shut the next user out. The sticky bit shows that this is still what was made. */
    int made = own ? -1 : openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (made >= 0 && fstat(made, &status) == 0 && (status.st_mode & S_ISVTX))
        fchmod(made, SHARED_MODE);
    if (made >= 0)
        close(made);
    return 0;
}

/* A link is followed only if no other user can have made or replaced it. Returns a descriptor or -errno. */
static int open_directory(int parent, const char *name)
{
    int directory = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory >= 0 || errno != ENOTDIR)
        return directory >= 0 ? directory : -errno;
    struct stat link;
    struct stat above;
    if (fstatat(parent, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || fstat(parent, &above) != 0)
        return -errno;
    if (!is_trusted(&link) || !is_trusted(&above))
        return -SITE_PREFIX_FOREIGN;
    directory = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return directory >= 0 ? directory : -errno;
}

/* Returns a descriptor or -errno. */
static int enter_directory(int parent, const char *name, bool own, bool make)
{
    int directory = open_directory(parent, name);
    if (directory == -ENOENT && make) {
        int cause = make_directory(parent, name, own);
        directory = cause != 0 ? -cause : open_directory(parent, name);
    }
    struct stat status;
    if (directory < 0 || !own || (fstat(directory, &status) == 0 && is_trusted(&status)))
        return directory;
    close(directory);
    return -SITE_PREFIX_FOREIGN;
}

/* Each directory is opened within the one before, so that what was checked is what is used. */
int site_prefix_open_directory(const struct site_prefix *prefix, const char *path, bool make)
{
    int directory = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (const char *start = path, *end; directory >= 0 && (end = strchr(start, '/')); start = end + 1) {
        char name[NAME_MAX + 1] = "";
        size_t length = (size_t)(end - start);
        if (length == 0)
            continue;
        memcpy(name, start, MIN_OF(length, (size_t)NAME_MAX));
        int next = length > NAME_MAX
                       ? -ENAMETOOLONG
                       : enter_directory(directory, name, (size_t)(end - path) > prefix->own_from, make);
        close(directory);
        directory = MAX_OF(next, -1);
        if (next < 0)
            errno = -next;
    }
    return directory;
}

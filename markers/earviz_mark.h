/*
 * Marks regions of a program for earviz. It needs C99 or C++ and no library, and may be copied.
 *
 *     earviz_begin("solve");                call earviz_begin('solve')
 *     earviz_end("solve");                  call earviz_end('solve')
 *
 * For Fortran, compile this file once, and link the object:
 *
 *     cc -c -x c -DEARVIZ_MARK_FORTRAN earviz_mark.h -o earviz_mark.o
 *
 * Marks go beside the job's timelines, and nowhere if no prefix is set. A mark that cannot be written is
 * dropped. Any thread may mark, and errno is kept.
 */
#ifndef EARVIZ_MARK_H
#define EARVIZ_MARK_H

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Strict ISO C hides these, and a header cannot choose the program's feature macros. */
#if !defined(__cplusplus) && !defined(_POSIX_C_SOURCE)
int lstat(const char *, struct stat *);
int getpwuid_r(uid_t, struct passwd *, char *, size_t, struct passwd **);
#endif
#if defined(O_CLOEXEC) && defined(O_NOFOLLOW)
#define EARVIZ_MARK_FLAGS (O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW)
#else
#define EARVIZ_MARK_FLAGS (O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK)
#endif

enum { EARVIZ_MARK_PATH_BYTES = 4096, EARVIZ_MARK_LABEL_BYTES = 200 };

/* A relative prefix counts from where the program started. */
static char earviz_mark_start_directory[EARVIZ_MARK_PATH_BYTES];

__attribute__((constructor)) static void earviz_mark_start(void)
{
    int saved = errno;
    if (!getcwd(earviz_mark_start_directory, sizeof earviz_mark_start_directory))
        earviz_mark_start_directory[0] = '\0';
    errno = saved;
}

/* "" if it is not set. */
static inline const char *earviz_mark_variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* The same, looked up as EAR does. */
static inline const char *earviz_mark_setting(const char *name)
{
    static const char *const schedulers[] = {"", "SCHED_", "SLURM_", "OAR_", "PBS_"};
    const char *value = "";
    for (size_t i = 0; !*value && i < sizeof schedulers / sizeof *schedulers; i++) {
        char full[64];
        snprintf(full, sizeof full, "%s%s", schedulers[i], name);
        value = earviz_mark_variable(full);
    }
    return value;
}

/* Appends at most `length` bytes. A path that is too long fills its buffer. */
static inline void earviz_mark_put(char *path, const char *text, size_t length)
{
    size_t used = strlen(path);
    for (; length > 0 && *text && used + 1 < EARVIZ_MARK_PATH_BYTES; length--)
        path[used++] = *text++;
    path[used] = '\0';
}

static inline void earviz_mark_put_user(char *path)
{
    struct passwd entry;
    struct passwd *found = NULL;
    char texts[2048];
    getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found);
    const char *name = found ? found->pw_name : earviz_mark_variable("USER");
    if (!*name)
        snprintf(texts, sizeof texts, "%u", (unsigned)geteuid());
    earviz_mark_put(path, *name ? name : texts, EARVIZ_MARK_PATH_BYTES);
}

/* The year or the month in UTC. gmtime_r would fix the program's time zone. */
static inline void earviz_mark_put_date(char *path, char field, time_t now)
{
    /* From 1 March 1968, so that a leap day ends its year. This holds until 2100. */
    long day = (long)(now / 86400) + 671;
    long year = (4 * day + 3) / 1461;
    long month = (5 * (day - 1461 * year / 4) + 2) / 153 + 2;
    char number[24];
    snprintf(number, sizeof number, "%02ld", field == 'Y' ? 1968 + year + month / 12 : month % 12 + 1);
    earviz_mark_put(path, number, sizeof number);
}

/* Returns where the user's name begins. */
static inline size_t earviz_mark_put_site_prefix(char *path, const char *pattern, time_t now)
{
    size_t own_from = EARVIZ_MARK_PATH_BYTES;
    for (; *pattern; pattern++) {
        if (*pattern != '%' || !pattern[1] || !strchr("uYm%", pattern[1]) || *++pattern == '%') {
            earviz_mark_put(path, pattern, 1);
        } else if (*pattern == 'u') {
            own_from = own_from < strlen(path) ? own_from : strlen(path);
            earviz_mark_put_user(path);
        } else {
            earviz_mark_put_date(path, *pattern, now);
        }
    }
    return own_from;
}

static inline int earviz_mark_trusts(const struct stat *status)
{
    return status->st_uid == 0 || status->st_uid == geteuid();
}

static inline mode_t earviz_mark_private_mode(const struct stat *above)
{
    return earviz_mark_trusts(above) && (above->st_mode & S_ISGID) ? 0750 : 0700;
}

/*
 * Makes and checks the directories of a file under the site's prefix. Those that end before `own_from` are
 * shared. Returns the file's mode, or 0 if another user has had a hand in it.
 */
static inline mode_t earviz_mark_enter_site(char *path, size_t own_from)
{
    struct stat above;
    struct stat status;
    if (stat("/", &above) != 0)
        return 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        int own = (size_t)(slash - path) > own_from;
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, own ? earviz_mark_private_mode(&above) : 01777) == 0 &&
            !own)
            chmod(path, 01777);
        if (lstat(path, &status) != 0 ||
            (S_ISLNK(status.st_mode) && !(earviz_mark_trusts(&status) && earviz_mark_trusts(&above))) ||
            stat(path, &above) != 0 || (own && !earviz_mark_trusts(&above)))
            return 0;
    }
    return lstat(path, &status) == 0 && !earviz_mark_trusts(&status)
               ? 0
               : earviz_mark_private_mode(&above) & 0666;
}

/* Names the node's file of marks, and returns its mode. 0 if there is to be none. */
static inline mode_t earviz_mark_name_file(char *path, time_t now)
{
    const size_t all = EARVIZ_MARK_PATH_BYTES;
    const char *own = earviz_mark_setting("EARVIZ_PREFIX");
    own = *own ? own : earviz_mark_setting("EAR_USER_DB_PATHNAME");
    const char *prefix = *own ? own : earviz_mark_setting("EARVIZ_SITE_PREFIX");
    const char *opt_out = earviz_mark_setting("EARVIZ_OPT_OUT");
    struct utsname host;
    struct stat status;
    size_t own_from = 0;
    if ((!*own && (*prefix != '/' || (*opt_out && strcmp(opt_out, "0") != 0))) || uname(&host) != 0)
        return 0;
    path[0] = '\0';
    if (*prefix != '/' && earviz_mark_start_directory[0]) {
        earviz_mark_put(path, earviz_mark_start_directory, all);
        earviz_mark_put(path, "/", all);
    }
    if (*own)
        earviz_mark_put(path, prefix, all);
    else
        own_from = earviz_mark_put_site_prefix(path, prefix, now);
    if (prefix[strlen(prefix) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        earviz_mark_put(path, "/earviz", all);
    const char *job = earviz_mark_variable("SLURM_JOB_ID");
    job = *job ? job : earviz_mark_variable("PBS_JOBID");
    job = *job ? job : earviz_mark_variable("OAR_JOB_ID");
    job = *job >= '0' && *job <= '9' ? job : "0";
    earviz_mark_put(path, "_", all);
    earviz_mark_put(path, host.nodename, strcspn(host.nodename, "."));
    earviz_mark_put(path, "_", all);
    earviz_mark_put(path, job, strspn(job, "0123456789"));
    earviz_mark_put(path, ".marks", all);
    return strlen(path) + 1 >= all ? 0 : *own ? 0644 : earviz_mark_enter_site(path, own_from);
}

static inline void earviz_mark_append(char *path, mode_t mode, const char *line, size_t size)
{
    int descriptor = open(path, EARVIZ_MARK_FLAGS, mode);
    if (descriptor < 0 && errno == ENOENT) {
        for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
            *slash = '\0';
            mkdir(path, 0775);
        }
        descriptor = open(path, EARVIZ_MARK_FLAGS, mode);
    }
    if (descriptor < 0)
        return;
    /* Writing to a pipe, or past the limit of a file's size, may raise a signal. Others append too. */
    const rlim_t margin = 65536;
    struct stat status;
    struct rlimit limit;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)status.st_size + margin < limit.rlim_cur)
        while (write(descriptor, line, size) < 0 && errno == EINTR)
            continue;
    close(descriptor);
}

static inline void earviz_mark_write(const char *kind, const char *label, size_t length)
{
    int saved = errno;
    struct timeval now;
    char path[EARVIZ_MARK_PATH_BYTES];
    mode_t mode = gettimeofday(&now, NULL) == 0 ? earviz_mark_name_file(path, now.tv_sec) : 0;
    if (mode != 0) {
        char line[128 + EARVIZ_MARK_LABEL_BYTES];
        const char *step = earviz_mark_variable("SLURM_STEP_ID");
        size_t digits = strspn(step, "0123456789");
        size_t size = (size_t)snprintf(line, sizeof line, "%lld.%03d,%s,%.*s,%ld,", (long long)now.tv_sec,
                                       (int)(now.tv_usec / 1000), kind, digits < 20 ? (int)digits : 0, step,
                                       (long)getpid());
        for (size_t i = 0; label && i < length && i < EARVIZ_MARK_LABEL_BYTES && label[i]; i++)
            line[size++] = (char)(label[i] == '\n' || label[i] == '\r' ? ' ' : label[i]);
        line[size++] = '\n';
        earviz_mark_append(path, mode, line, size);
    }
    errno = saved;
}

static inline void earviz_begin(const char *label)
{
    earviz_mark_write("begin", label, EARVIZ_MARK_LABEL_BYTES);
}

/* With NULL or "", it ends the region that this process began last. */
static inline void earviz_end(const char *label)
{
    earviz_mark_write("end", label, EARVIZ_MARK_LABEL_BYTES);
}

#ifdef EARVIZ_MARK_FORTRAN
/* Fortran passes a string's length after it. Some compilers pass 32 bits, so only those are read. */
void earviz_begin_(const char *label, unsigned length);
void earviz_end_(const char *label, unsigned length);

void earviz_begin_(const char *label, unsigned length)
{
    earviz_mark_write("begin", label, length);
}

void earviz_end_(const char *label, unsigned length)
{
    earviz_mark_write("end", label, length);
}
#endif

#endif

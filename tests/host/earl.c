#include "tests/host/earl.h"

#include "tests/host/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct earl earl;
static ear_function *entries[CALL_MISC + 1];

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("earviz-host: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(3);
}

EXPORTED void signature_copy(void *to, const void *from);
EXPORTED void copy_loop(void *to, const void *from);
EXPORTED void copy_application(void *to, const void *from);
EXPORTED void version_to_str(char *text);
EXPORTED int dcgmi_lib_get_event_info(int metric, int (*place)[2]);
EXPORTED void gpuprof_get_info(void *info);

void signature_copy(void *to, const void *from)
{
    memcpy(to, from, earl.measures.signature_bytes);
}

void copy_loop(void *to, const void *from)
{
    memcpy(to, from, earl.measures.loop_bytes);
}

void copy_application(void *to, const void *from)
{
    memcpy(to, from, earl.measures.application_bytes);
}

void version_to_str(char *text)
{
    memcpy(text, earl.measures.version, strlen(earl.measures.version) + 1);
}

/* The metrics alternate between two sets. The last is one that these GPUs cannot measure. */
int dcgmi_lib_get_event_info(int metric, int (*place)[2])
{
    (*place)[0] = metric < 11 ? metric % 2 : -1;
    (*place)[1] = metric / 2;
    return 0;
}

/* EAR's apinfo_t has the number after one pointer. */
void gpuprof_get_info(void *info)
{
    memcpy((char *)info + sizeof(void *), &earl.profiler, sizeof earl.profiler);
}

/* As in libear, this name is taken before the plug-in loads. */
int report_dispose(const struct report_id *id)
{
    die("the plug-in of process %d called one of its own exported names", id->pid);
}

static const char *own_plugin(char path[PATH_MAX])
{
    char program[PATH_MAX - 32] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        die("cannot find this program: %s", strerror(errno));
    snprintf(path, PATH_MAX, "%.*s/../lib/earviz.so", (int)(strrchr(program, '/') - program), program);
    return path;
}

void earl_load(const char *plugin, const char *layout)
{
    static const char *const names[] = {
        [CALL_INIT] = "report_init",     [CALL_DISPOSE] = "report_dispose",
        [CALL_LOOPS] = "report_loops",   [CALL_APPLICATIONS] = "report_applications",
        [CALL_EVENTS] = "report_events", [CALL_PERIODS] = "report_periodic_metrics",
        [CALL_MISC] = "report_misc"};
    const struct ear_build *build = ear_build_by_layout(layout);
    if (!build)
        die("no layout is called %s", layout);
    layout_of_build(&earl.layout, build);
    earl.measures =
        (struct ear_host){build->signature_bytes, build->loop_bytes, build->application_bytes, ""};
    snprintf(earl.measures.version, sizeof earl.measures.version, "%u.%u", build->release / 10,
             build->release % 10);
    earl.id.pid = getpid();

    char path[PATH_MAX];
    plugin = plugin ? plugin : own_plugin(path);
    if (access(plugin, X_OK) != 0)
        die("EARL would refuse %s: %s", plugin, strerror(errno));
    void *library = dlopen(plugin, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        die("%s", dlerror());
    for (size_t i = 0; i < COUNT_OF(names); i++)
        entries[i] = names[i] ? ear_host_function(library, names[i]) : NULL;
}

static void dispatch(enum call call, unsigned misc_type, const void *structs, unsigned count)
{
    ear_function *entry = entries[call];
    if (!entry)
        return;
    if (call == CALL_INIT)
        ((int (*)(const void *, const void *))entry)(&earl.id, NULL);
    else if (call == CALL_DISPOSE)
        ((int (*)(const void *))entry)(&earl.id);
    else if (call == CALL_MISC)
        ((int (*)(const void *, unsigned, const void *, unsigned))entry)(&earl.id, misc_type, structs, count);
    else
        ((int (*)(const void *, const void *, unsigned))entry)(&earl.id, structs, count);
}

void earl_call(enum call call, unsigned misc_type, const void *structs, unsigned count)
{
    if (!earl.watchful) {
        dispatch(call, misc_type, structs, count);
        return;
    }
    sigset_t masks[2];
    memset(masks, 0, sizeof masks);
    sigprocmask(SIG_BLOCK, NULL, &masks[0]);
    const int floats[] = {fetestexcept(FE_ALL_EXCEPT), fegetround()};
    bool was_forbidden = system_forbid_allocation(call != CALL_INIT);
    int before = errno;
    errno = EDOM;
    dispatch(call, misc_type, structs, count);
    if (errno != EDOM)
        die("call %d changed errno to %d", call, errno);
    system_forbid_allocation(was_forbidden);
    sigprocmask(SIG_BLOCK, NULL, &masks[1]);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&masks[0], number) != sigismember(&masks[1], number))
            die("call %d changed the mask of signal %d", call, number);
    if (floats[0] != fetestexcept(FE_ALL_EXCEPT) || floats[1] != fegetround())
        die("call %d changed the floating-point state", call);
    errno = before;
}

static void (*last_calls)(void);

/* EARL makes its last calls in the handler, then disposes again and exits with 11. */
static void on_sigterm(int number)
{
    (void)number;
    last_calls();
    earl_call(CALL_DISPOSE, 0, NULL, 0);
    _exit(11);
}

void earl_end(const char *ending, void (*farewell)(void))
{
    fflush(NULL);
    last_calls = farewell;
    if (strcmp(ending, "return") == 0)
        farewell();
    if (strcmp(ending, "return") == 0 || strcmp(ending, "exit") == 0)
        exit(0);
    if (strcmp(ending, "_exit") == 0)
        _exit(0);
    if (strcmp(ending, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(ending, "sigkill") == 0)
        raise(SIGKILL);
    if (strcmp(ending, "abort") == 0 && setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0)
        abort();
    if (strcmp(ending, "sigterm") == 0 &&
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_sigterm}, NULL) == 0)
        raise(SIGTERM);
    die("cannot end by '%s'", ending);
}

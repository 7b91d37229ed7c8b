/* The check of whether the plug-in will know the layout of the installed EAR. */
#include "replay/command/doctor/checks.h"

#include "common/ear_host.h"
#include "common/setting.h"
#include "replay/base/os/file.h"
#include "replay/base/os/process.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEASURE_SECONDS = 10 };

struct measurement {
    bool done;
    struct ear_host host;
    struct error error;
};

/* EAR_INSTALL_PATH, else the tree that eacct is in, for free(). NULL if there is neither. */
static char *find_installation(void)
{
    const char *stated = setting_get("EAR_INSTALL_PATH");
    if (stated)
        return text_copy(stated);
    char *eacct = process_find("eacct");
    char *root = eacct ? text_format("%.*s..", (int)(file_base_name(eacct) - eacct), eacct) : NULL;
    free(eacct);
    return root;
}

/* In a process of its own, since libear is made to be loaded into jobs and may crash or hang here. */
static struct measurement measure(const char *path)
{
    struct measurement *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        memory_exhausted();
    error_format(&shared->error, "it crashed or hung when loaded");
    pid_t child = fork();
    if (child == 0) {
        alarm(MEASURE_SECONDS);
        void *library = dlopen(path, RTLD_LAZY);
        if (library)
            ear_host_measure(&shared->host, library);
        else
            error_format(&shared->error, "%s", dlerror());
        shared->done = library != NULL;
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    struct measurement measurement = *shared;
    munmap(shared, sizeof *shared);
    return measurement;
}

/* As the plug-in decides. A layout in a file is not read here. */
static void check_layout(struct doctor *doctor, const char *path, const struct ear_host *host)
{
    struct error error = {0};
    const char *choice = setting_get("EARVIZ_LAYOUT");
    const struct ear_build *forced = choice ? ear_build_by_layout(choice) : NULL;
    if (forced &&
        !ear_host_check_forced(host, choice, forced->loop_bytes, forced->application_bytes, &error)) {
        doctor_say(doctor, OUTCOME_FAIL, "the plug-in will not record under %s\n%s", path, error.text);
        return;
    }
    const struct ear_build *build = ear_host_identify(host, &error);
    if (build)
        doctor_say(doctor, OUTCOME_OK, "%s has the known layout %s", path, build->layout);
    else
        doctor_say(doctor, choice ? OUTCOME_NOTE : OUTCOME_FAIL, "%s: %s\n" EAR_LAYOUT_ADVICE, path,
                   error.text);
}

/* All of an installation's libraries have one layout, but those for MPI load only where their MPI does. */
static void check_libraries(struct doctor *doctor, char *const *paths, size_t count)
{
    struct measurement measurement = {0};
    size_t at = 0;
    while (at < count && !(measurement = measure(paths[at])).done)
        at++;
    if (at < count)
        check_layout(doctor, paths[at], &measurement.host);
    else
        doctor_say(doctor, OUTCOME_NOTE,
                   "cannot load %s here: %s\nRun this check in a job, with the job's modules.",
                   paths[count - 1], measurement.error.text);
}

void doctor_check_ear(struct doctor *doctor)
{
    char *root = find_installation();
    char *pattern = text_format("%s/lib/libear.*so", root ? root : "");
    glob_t found = {0};
    if (!root)
        doctor_say(doctor, OUTCOME_NOTE,
                   "not found, so its layout was not checked\nLoad EAR's module, or set EAR_INSTALL_PATH.");
    else if (glob(pattern, 0, NULL, &found) != 0)
        doctor_say(doctor, OUTCOME_NOTE,
                   "there is no %s, so its layout was not checked\nCorrect EAR_INSTALL_PATH, or run this "
                   "check on a compute node.",
                   pattern);
    else
        check_libraries(doctor, found.gl_pathv, found.gl_pathc);
    globfree(&found);
    free(pattern);
    free(root);
}

/* The check of whether EARL will run in the job's programs, and whether the variables will reach it. */
#include "replay/command/doctor/checks.h"

#include "common/setting.h"
#include "replay/command/doctor/plugstack.h"

#include <strings.h>

static void check_default(struct doctor *doctor)
{
    bool is_on = false;
    char *path = plugstack_find_ear(&is_on);
    if (path && is_on)
        doctor_say(doctor, OUTCOME_OK, "%s has default=on, so srun needs no --ear=on", path);
    else if (path)
        doctor_say(doctor, OUTCOME_NOTE,
                   "%s does not have default=on, so a job without --ear=on is not recorded\n"
                   "Give --ear=on to sbatch or srun.",
                   path);
    free(path);
}

/* EAR's Slurm plug-in keeps the option --ear in this variable, which a job's steps inherit. */
static void check_switch(struct doctor *doctor)
{
    const char *enabled = getenv("SLURM_COMP_LIBRARY");
    if (!enabled)
        check_default(doctor);
    else if (strcmp(enabled, "0") == 0)
        doctor_say(doctor, OUTCOME_WARN,
                   "this job has --ear=off, so EARL does not run and the plug-in is not loaded\n"
                   "Give srun --ear=on. Without it there is only the daemon's whole-node data.");
}

static void check_loader(struct doctor *doctor)
{
    const char *programs = setting_get("EAR_LOADER_APPLICATION");
    if (!programs)
        doctor_say(
            doctor, OUTCOME_NOTE,
            "EARL starts by itself only in MPI, OpenMP, MKL, CUDA and SYCL programs, python and julia\n"
            "For any other program: export EAR_LOADER_APPLICATION=NAME");
    else if (strstr(programs, "bash") || strstr(programs, "hydra"))
        doctor_say(
            doctor, OUTCOME_WARN,
            "EAR_LOADER_APPLICATION is %s, but EARL never starts in a command with 'bash' or 'hydra' in it\n"
            "Name the program that a script runs, and call it by a path without these words.",
            programs);
    else
        doctor_say(doctor, OUTCOME_OK, "EAR_LOADER_APPLICATION also starts EARL in %s", programs);
}

/* Whether a value of Slurm's --export, such as "NONE", "ALL" or "PATH,X=1", passes a variable on. */
static bool export_passes(const char *list, const char *name)
{
    char *copy = text_copy(list);
    bool passes = false;
    for (char *rest = copy; rest && !passes;) {
        char *entry = strsep(&rest, ",");
        entry[strcspn(entry, "=")] = '\0';
        passes = strcasecmp(entry, "ALL") == 0 || strcmp(entry, name) == 0;
    }
    free(copy);
    return passes;
}

/* Appends those of our variables that --export=`list` drops. Slurm always passes on names with SLURM_. */
static void list_dropped(const char *list, struct buffer *dropped)
{
    static const char *const names[] = {"EAR_REPORT_ADD", "EARVIZ_PREFIX", "EARVIZ_SITE_PREFIX",
                                        "EAR_LOADER_APPLICATION"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *prefixed = text_format("SLURM_%s", names[i]);
        if (getenv(names[i]) && !getenv(prefixed) && !export_passes(list, names[i]))
            buffer_format(dropped, "%s%s", dropped->size > 0 ? ", " : "", names[i]);
        free(prefixed);
    }
}

/* `variable` holds the default of `command`'s --export. */
static void check_export(struct doctor *doctor, const char *variable, const char *command)
{
    const char *list = getenv(variable);
    struct buffer dropped = {0};
    if (list && *list)
        list_dropped(list, &dropped);
    if (dropped.size > 0)
        doctor_say(doctor, OUTCOME_WARN,
                   "with %s=%s, %s does not pass on %s\n"
                   "Set the variables in the job script, and give srun --export=ALL.",
                   variable, list, command, dropped.data);
    free(dropped.data);
}

static void check_other_schedulers(struct doctor *doctor)
{
    const char *pbs_job = getenv("PBS_JOBID");
    if (getenv("SLURM_JOB_ID") || (!pbs_job && !getenv("OAR_JOB_ID")))
        return;
    doctor_say(doctor, OUTCOME_NOTE,
               "this job is not Slurm's, so there is no srun to start EARL\n"
               "Unless the site starts it, use: mpirun erun --ear=on --program='./program arguments'");
    if (pbs_job && strchr(pbs_job, '['))
        doctor_say(doctor, OUTCOME_NOTE,
                   "erun cuts PBS_JOBID at '[', so all tasks of this array get one job id\n"
                   "Give each task an EARVIZ_PREFIX of its own.");
}

void doctor_check_activation(struct doctor *doctor)
{
    check_switch(doctor);
    check_loader(doctor);
    /* sbatch --export=LIST sets SLURM_EXPORT_ENV in the job. */
    check_export(doctor, getenv("SRUN_EXPORT_ENV") ? "SRUN_EXPORT_ENV" : "SLURM_EXPORT_ENV", "srun");
    if (!getenv("SLURM_JOB_ID"))
        check_export(doctor, "SBATCH_EXPORT", "sbatch");
    check_other_schedulers(doctor);
    const char *loops = setting_get("EARL_REPORT_LOOPS");
    if (loops && strtol(loops, NULL, 10) == 0)
        doctor_say(doctor, OUTCOME_NOTE,
                   "EARL_REPORT_LOOPS=%s keeps loops out of EAR's database; timelines still get them", loops);
}

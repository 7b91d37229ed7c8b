#include "replay/command/commands.h"
#include "replay/command/doctor/checks.h"
#include "replay/source/sources.h"

bool command_doctor(struct session *session, struct error *error)
{
    static const struct {
        const char *topic;
        void (*check)(struct doctor *doctor);
    } checks[] = {
        {"plug-in", doctor_check_plugin},
        {"activation", doctor_check_activation},
        {"variables", doctor_check_variables},
        {"destination", doctor_check_destination},
        {"EAR", doctor_check_ear},
        {"config", doctor_check_config},
    };
    struct doctor doctor = {.session = session};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        doctor.topic = checks[i].topic;
        checks[i].check(&doctor);
    }
    for (const struct source *const *source = job_sources; *source; source++) {
        struct buffer text = {0};
        doctor.topic = (*source)->name;
        bool usable = (*source)->check(&session->sources, &text);
        doctor_say(&doctor, usable ? OUTCOME_OK : OUTCOME_NOTE, "%s", text.data);
        free(text.data);
    }
    if (doctor.failures > 0)
        return error_set(error, "%u problem%s would stop a job from being recorded", doctor.failures,
                         text_plural(doctor.failures));
    puts(doctor.warnings > 0 ? "\nA job may not be recorded: see the lines marked warn."
                             : "\nNothing here stops recording.");
    puts("This check cannot see how a job is started. If one leaves no data:\n"
         "  - Start it with srun --ear=on, or with mpirun through erun. --ear=off and --ear-tag turn EARL "
         "off.\n"
         "  - After sbatch --export=NONE, set the variables in the script and give srun --export=ALL.\n"
         "  - A container must see EAR's installation, EAR_TMP, the plug-in and the prefix. Run this check "
         "in it.\n"
         "  - Look in its error output for a line from earviz.\n"
         "A step of less than about 30 s may have an application record but no loops.");
    return true;
}

#include "replay/command/doctor/doctor.h"

#include "replay/base/os/process.h"
#include "replay/command/commands.h"
#include "replay/source/database/database.h"

void doctor_say(struct doctor *doctor, enum outcome outcome, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "FAIL"};
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    char *printable = text_printable(text.data, true);
    char *rest = printable;
    printf("%-4s  %-11s  %s\n", labels[outcome], doctor->topic, strsep(&rest, "\n"));
    while (rest)
        printf("%-4s  %-11s  %s\n", "", "", strsep(&rest, "\n"));
    doctor->failures += outcome == OUTCOME_FAIL;
    free(printable);
    free(text.data);
}

static void check_database(struct doctor *doctor)
{
    struct database *database;
    struct error error;
    enum database_status status = database_open(doctor->session->options->database, NULL, &database, &error);
    if (status == DATABASE_OPEN)
        doctor_say(doctor, OUTCOME_OK, "%s\n%s", database_describe(database),
                   database_describe_schema(database));
    else
        doctor_say(doctor, OUTCOME_NOTE, "%s\n%s", error.text,
                   status == DATABASE_NONE
                       ? "Only jobs without a timeline need it, and eacct serves those too."
                       : "Correct --db or EARVIZ_DB, or ask the site for a login that may read it.");
    database_close(database);
}

static void check_eacct(struct doctor *doctor)
{
    char *path = process_find("eacct");
    if (path)
        doctor_say(doctor, OUTCOME_OK, "%s", path);
    else
        doctor_say(doctor, OUTCOME_NOTE, "not on PATH\nLoad EAR's module to see jobs that have no timeline.");
    free(path);
}

bool command_doctor(struct session *session, struct error *error)
{
    static const struct {
        const char *topic;
        void (*check)(struct doctor *doctor);
    } checks[] = {
        {"plug-in", doctor_check_plugin},
        {"variables", doctor_check_variables},
        {"destination", doctor_check_destination},
        {"EAR", doctor_check_ear},
        {"database", check_database},
        {"eacct", check_eacct},
    };
    struct doctor doctor = {.session = session};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        doctor.topic = checks[i].topic;
        checks[i].check(&doctor);
        fflush(stdout);
    }
    if (doctor.failures > 0)
        return error_set(error, "%u problem%s would stop a job from being recorded", doctor.failures,
                         text_plural(doctor.failures));
    puts("\nNothing here stops recording. If a job still left no data, check that EARL was on for it\n"
         "(srun --ear=on), that it got these variables, and its error output for a line from earviz.\n"
         "A step of less than about 30 s has an application record but no loops.");
    return true;
}

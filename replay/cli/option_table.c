#include "replay/cli/option_table.h"

#include "replay/base/os/file.h"
#include "replay/base/os/parallel.h"

#include <strings.h>

#define STORE(name)                                                                     \
    static bool name(const struct option_row *row __attribute__((unused)), void *field, \
                     const char *text __attribute__((unused)), struct error *error __attribute__((unused)))

STORE(store_flag)
{
    return *(bool *)field = true;
}

STORE(store_text)
{
    *(const char **)field = text;
    return *text != '\0' || error_set(error, "the value is empty");
}

STORE(store_any_text)
{
    *(const char **)field = text;
    return true;
}

STORE(store_item)
{
    texts_add(field, text);
    return true;
}

STORE(store_list)
{
    char *copy = text_copy(text);
    size_t before = ((struct texts *)field)->count;
    for (char *rest = copy; rest;) {
        const char *item = strsep(&rest, ",");
        if (*item)
            texts_add(field, item);
    }
    free(copy);
    return ((struct texts *)field)->count > before || error_set(error, "the value is empty");
}

STORE(store_number)
{
    uint64_t number;
    if (!text_to_natural(text, &number) || number < row->least || number > row->most)
        return error_set(error, "'%.80s' is not a whole number from %u to %u", text, row->least, row->most);
    *(unsigned *)field = (unsigned)number;
    return true;
}

STORE(store_moment)
{
    return moment_parse(text, field, error);
}

STORE(store_signed_moment)
{
    struct moment *moment = field;
    bool has_sign = *text == '-' || *text == '+';
    struct error cause = {0};
    if (!moment_parse(text + has_sign, moment, &cause) || (has_sign && moment->kind != MOMENT_RELATIVE))
        return error_set(error,
                         "'%.80s' is not a time; write -2.5 or 90 for the seconds from EAR's start, or a "
                         "date as 2026-01-31T14:30:00.5",
                         text);
    moment->ms *= *text == '-' ? -1 : 1;
    return true;
}

STORE(store_interval)
{
    struct moment moment;
    if (!moment_parse(text, &moment, error) || moment.kind != MOMENT_RELATIVE || moment.ms < 1000)
        return error_set(error, "'%.80s' is not a duration of a second or more; write 90, 15m or 1:30:00",
                         text);
    *(int64_t *)field = moment.ms;
    return true;
}

STORE(store_date)
{
    struct moment *moment = field;
    if (!moment_parse(text, moment, error) || moment->kind != MOMENT_ABSOLUTE)
        return error_set(
            error, "'%.80s' is not a date; write 2026-01-31, 2026-01-31T14:30:00 or Unix seconds", text);
    return true;
}

STORE(store_jobs)
{
    return selection_add_jobs(field, text, error);
}

STORE(store_nodes)
{
    return selection_add_nodes(field, text, error);
}

STORE(store_shard)
{
    return selection_set_shard(field, text, error);
}

STORE(store_step)
{
    struct selection *selection = field;
    return selection->has_step = step_parse(text, &selection->step, error);
}

STORE(store_app)
{
    struct selection *selection = field;
    selection->has_app = text_to_natural(text, &selection->app);
    return selection->has_app ||
           error_set(error, "'%.80s' is not an application id, which is a number", text);
}

STORE(store_compare)
{
    struct options *options = field;
    return job_spec_parse(text, ARRAY_PUSH(&options->compared), error);
}

STORE(store_percent)
{
    char *unit;
    double percent = *(double *)field = strtod(text, &unit);
    return (unit > text && (!*unit || strcmp(unit, "%") == 0) && percent >= 0 && percent <= 1e6) ||
           error_set(error, "'%.80s' is not a percentage such as 5 or 2.5%%", text);
}

STORE(store_width)
{
    static const struct {
        const char *name;
        double per_inch;
    } units[] = {{"", 1}, {"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72.27}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double inches = *(double *)field = number / units[i].per_inch;
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 && inches >= 3 && inches <= 20)
            return true;
    }
    return error_set(error, "'%.80s' is not a width from 3 to 20 inches; write 3.4in, 8.6cm, 86mm or 246pt",
                     text);
}

/* ear-job-analytics finds the applications by the name of the loops' file. */
STORE(store_input)
{
    struct options *options = field;
    const char *name = file_base_name(text);
    free(options->jobs_file);
    options->jobs_file = text_format("%.*sout_jobs.%s", (int)(name - text), text, name);
    return store_text(row, &options->loops_file, text, error);
}

STORE(store_nothing)
{
    (void)field;
    return true;
}

STORE(store_aggregate)
{
    static const char *const names[AGGREGATE_COUNT] = {"mean", "min", "max"};
    for (enum aggregate aggregate = 0; aggregate < AGGREGATE_COUNT; aggregate++) {
        if (strcasecmp(text, names[aggregate]) == 0) {
            *(enum aggregate *)field = aggregate;
            return true;
        }
    }
    return error_set(error, "'%.80s' is not mean, min or max", text);
}

STORE(store_grouping)
{
    if ((*(const struct grouping **)field = grouping_by_name(text)))
        return true;
    error_format(error, "there are no totals by '%.80s'; choose from", text);
    for (const struct grouping *grouping = groupings; grouping->name; grouping++)
        error_append(error, " %s", grouping->name);
    return false;
}

STORE(store_factor)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end)
        return error_set(error, "'%.80s' is not a number; write it with a point and no unit, as 1.25", text);
    return site_factors_set(field, site_factor_by_name(row->name), value, error);
}

const struct command *command_find(const struct command *commands, const char *name)
{
    while (commands->name && strcasecmp(commands->name, name) != 0)
        commands++;
    return commands->name ? commands : NULL;
}

static bool choose_command(struct options *options, const char *name, struct error *error)
{
    const struct command *earlier = options->command;
    const struct command *command = options->command = command_find(options->commands, name);
    return !earlier || earlier == command ||
           error_set(error, "choose either %s%s or %s%s", earlier->help ? "--format " : "--", earlier->name,
                     command->help ? "--format " : "--", name);
}

STORE(store_command)
{
    return choose_command(field, row->name, error);
}

STORE(store_serve)
{
    struct options *options = field;
    return choose_command(options, row->name, error) &&
           (!text || store_number(row, &options->port, text, error));
}

STORE(store_format)
{
    const struct options *options = field;
    const struct command *command = command_find(options->commands, text);
    if (command && command->help)
        return choose_command(field, command->name, error);
    error_format(error, "there is no format '%.80s'; choose from", text);
    for (command = options->commands; command->name; command++)
        if (command->help)
            error_append(error, " %s", command->name);
    return false;
}

#define AT(member) offsetof(struct options, member)
#define SUMMARIES " all summary "
#define WITH_CARBON " all summary report serve fleet "
#define PICTURES " all runtime summary "

const struct option_row option_rows[] = {
    {"job-id", "JOB[.STEP]", "the job, or several: 7,9 or 100-120 or an array's '123_*'", store_jobs,
     AT(selection), .letter = 'j', .incumbent = true, .heading = "Selection"},
    {"step-id", "STEP", "a number, batch or interactive", store_step, AT(selection), .letter = 's',
     .incumbent = true},
    {"nodes", "HOSTLIST", "only these nodes: cn[01-16]", store_nodes, AT(selection), .commands = NULL},
    {"app-id", "ID", "only this application of a workflow", store_app, AT(selection), .commands = NULL},
    {"from", "T", "from this time: 90, 15m, 1:30:00 or an ISO date and time", store_moment,
     AT(selection.from), .commands = NULL},
    {"to", "T", "up to this time", store_moment, AT(selection.to), .commands = NULL},

    {"loops-file", "PATH", "the same as PATH", store_text, AT(loops_file), .incumbent = true,
     .heading = "Sources"},
    {"apps-file", "PATH", "the same as PATH", store_text, AT(apps_file), .incumbent = true},
    {"apps_file", "PATH", NULL, store_text, AT(apps_file),
     .commands = NULL}, /* as the incumbent's README spells it */
    {"input-file", "FILE", "loops, with the applications in out_jobs.FILE", store_input, 0,
     .incumbent = true},
    {"db", "CONNINFO", "EAR's database: mariadb://USER@HOST/EAR, or PostgreSQL's", store_any_text,
     AT(database), .commands = NULL},
    {"keep-csv", NULL, "keep the files that eacct wrote", store_flag, AT(keep_csv), .letter = 'k',
     .incumbent = true},

    {"format", "FORMAT", "one of the formats above", store_format, 0, .incumbent = true, .heading = "Output"},
    {"output", "OUT", "the file, directory or prefix to write", store_text, AT(output), .letter = 'o',
     .incumbent = true},
    {"metrics", "NAME...", "the metrics to draw; --avail-metrics lists them", store_list, AT(metrics),
     PICTURES "plot report serve watch table ", .letter = 'm', .incumbent = true, .repeats = true},
    {"manual-range", NULL, "take colour ranges from the configuration", store_flag, AT(manual_range),
     PICTURES, .letter = 'r', .incumbent = true},
    /* These two of ear-job-analytics ask for what is done anyway. */
    {"relative-range", NULL, NULL, store_nothing, 0, .commands = NULL},
    {"horizontal-legend", NULL, NULL, store_nothing, 0, .letter = 'l'},
    {"title", "TITLE", "the title of pictures and pages; '' for none", store_any_text, AT(title),
     PICTURES "compare plot report serve fleet ", .letter = 't', .incumbent = true},
    {"width", "LENGTH", "the width of a picture on paper: 3.4in, 8.6cm", store_width, AT(width_in),
     .commands = PICTURES "compare plot "},
    {"aggregate", "HOW", "mean, min or max, where samples share a pixel", store_aggregate, AT(aggregate),
     .commands = PICTURES "watch "},
    {"prv-classic", NULL, "one event per line in a trace", store_flag, AT(prv_classic),
     .commands = " all ear2prv "},
    {"every", "DURATION", "write means over intervals this long: 90, 15m", store_interval, AT(every_ms),
     .commands = " all ear2prv table "},
    {"merge", "APP.prv", "add the job to a copy of this Paraver trace", store_text, AT(merge),
     .commands = " ear2prv "},
    {"trace-start", "T", "when that trace began: a date, or seconds from EAR's start", store_signed_moment,
     AT(trace_start), .commands = " ear2prv "},
    {"json", NULL, "print a summary, a comparison or a fleet as JSON", store_flag, AT(json),
     .commands = " summary compare fleet "},
    {"serve", "[PORT]", "follow running jobs in a browser", store_serve, 0, .most = 65535},
    {"token-file", "FILE", "keep the token of --serve in this private file", store_text, AT(token_file),
     .commands = " serve "},
    {"watch", NULL, "follow a running job in this terminal", store_command, 0, .shortest = 1},

    {"compare", "JOB[.STEP]", "set another run beside this one", store_compare, 0, PICTURES "compare ",
     .heading = "Summary"},
    {"max-slowdown", "PERCENT", "how much slower than the fastest is acceptable; 5", store_percent,
     AT(max_slowdown_pct), .commands = " compare "},
    {"darshan", "FILE", "join a Darshan log; may be repeated", store_item, AT(darshan_files),
     .commands = SUMMARIES},
    {"topology", "FILE", "Slurm's topology, for the switches spanned", store_text, AT(topology),
     .commands = SUMMARIES},
    {"fs-series", "FILE", "a TOKIO time series of the file system's load", store_item, AT(file_system.series),
     .commands = SUMMARIES},
    {"ost-fullness", "FILE", "saved output of lfs df, for its fullness", store_item, AT(file_system.fullness),
     .commands = SUMMARIES},
    {"ost-map", "FILE", "saved output of lctl dl -t, for its failovers", store_item, AT(file_system.maps),
     .commands = SUMMARIES},
    {"file-system", "NAME", "which one, if those files list several", store_text, AT(file_system.name),
     .commands = SUMMARIES},
    {"start-time", "DATE", "with --end-time: a period of the system, totals or the fleet", store_date,
     AT(start_time), .commands = " summary fleet "},
    {"end-time", "DATE", "the end of that window", store_date, AT(end_time), .commands = " summary fleet ",
     .shortest = 1},
    {"shard", "I/N", "only the Ith of N stable shares of the jobs", store_shard, AT(selection),
     .commands = " summary "},

    {"by", "WHAT", "totals by job, array, app, node, user, account, month or region", store_grouping, AT(by),
     " summary compare ", .heading = "Totals"},
    {"marks", "FILE", "regions from your log: start,end,label or time,label", store_text, AT(marks),
     .commands = PICTURES "plot report ear2prv table "},
    {"pue", "X", "the facility's energy over its computers'", store_factor, AT(factors),
     .commands = WITH_CARBON},
    {"co2", "G_PER_KWH", "grams of CO2 per kWh, for carbon", store_factor, AT(factors),
     .commands = WITH_CARBON},
    {"price", "PER_KWH", "the price of a kWh, for cost", store_factor, AT(factors), .commands = WITH_CARBON},
    {"user", "NAME,...", "only these users' jobs", store_list, AT(users),
     .commands = " summary compare fleet "},
    {"name", "PATTERN,...", "only jobs with such names: 'gmx*'", store_list, AT(names),
     .commands = " summary compare fleet "},

    {"min-nodes", "N", "only jobs with at least N nodes", store_number, AT(min_nodes), " fleet ", "Fleet",
     .least = 1, .most = DATASET_MAX_LANES},
    {"max-nodes", "N", "only jobs with at most N nodes", store_number, AT(max_nodes), " fleet ",
     .shortest = 3, .least = 1, .most = DATASET_MAX_LANES},
    {"features", "SET", "the configuration's feature set to group by", store_text, AT(features),
     .commands = " fleet "},
    {"min-samples", "N", "HDBSCAN's neighbourhood, the job itself included", store_number, AT(min_samples),
     " fleet ", .least = 1, .most = DATASET_MAX_LANES},
    {"min-cluster-size", "N", "the fewest jobs that make a cluster", store_number, AT(min_cluster_size),
     " fleet ", .least = 2, .most = DATASET_MAX_LANES},
    {"anonymize", NULL, "leave out user, account and job names", store_flag, AT(anonymize),
     .commands = " fleet "},

    {"config-file", "FILE", "JSON that overrides the default configuration", store_text, AT(config_file),
     .letter = 'c', .incumbent = true, .heading = "General"},
    {"print-config", NULL, "print the configuration", store_command, 0, .incumbent = true},
    {"avail-metrics", NULL, "list the metrics", store_command, 0, .incumbent = true},
    {"doctor", NULL, "check why a job left no data", store_command, 0, .commands = NULL},
    {"threads", "N", "threads to use; the default is at most 4", store_number, AT(threads), .least = 1,
     .most = PARALLEL_MAX_THREADS},
    {"strict", NULL, "fail on damaged input instead of working around it", store_flag, AT(strict),
     .commands = NULL},
    {"quiet", NULL, "print only warnings and errors on stderr", store_flag, AT(quiet), .letter = 'q'},
    {"version", NULL, "print the version", store_command, 0, .incumbent = true},
    {"help", NULL, "print the common uses", store_command, 0, .letter = 'h', .incumbent = true},
    {"help-all", NULL, "print this list", store_command, 0, .commands = NULL},
};
const size_t option_row_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) <= 64, "options.given has a bit for each row");

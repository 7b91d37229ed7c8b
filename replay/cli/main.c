#include "replay/base/os/cleanup.h"
#include "replay/cli/command_line.h"
#include "replay/cli/console.h"
#include "replay/command/commands.h"

#include <errno.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, FILES_TO_NAME = 12 };

static const struct command commands[] = {
    {"summary", command_summary, "energy, power and findings; --json or -o X.csv give rows",
     "a summary is text, .json or .csv", ".json .csv .png .pdf .svg ", .writes_several = false},
    {"runtime", command_runtime, "heatmaps as PNG, PDF or SVG", "a picture is .png, .pdf or .svg",
     ".png .pdf .svg ", false, .shows_regions = true},
    {"ear2prv", command_ear2prv, "a Paraver trace with ready-made views",
     "a trace is a .prv file and others beside it", ".prv .prv.gz ", true, .shows_regions = true},
    {"report", command_report, "a dashboard in one HTML file", "a report is .html", ".html .htm ", false,
     .shows_regions = true},
    {"plot", command_plot, "line plots of total power, energy and metrics", "a picture is .png, .pdf or .svg",
     ".png .pdf .svg ", false, .shows_regions = true},
    {"compare", command_compare, "runs at several settings, and which one to use",
     "a comparison is text, .json, .csv, .md, .tex, .png, .pdf, .svg or .html",
     ".json .csv .md .markdown .tex .latex .png .pdf .svg .html .htm ", .writes_several = false},
    {"fleet", command_fleet, "many jobs grouped by behaviour and ranked by energy",
     "a fleet is .html or .json", ".html .htm .json ", .writes_several = false},
    {"csv", command_csv, "loops, applications and events as CSV", "an export is three .csv files", ".csv ",
     .writes_several = true},
    {"table", command_table, "a row for each sample, with its joules, for pandas or R", "a table is .csv",
     ".csv ", .writes_several = false},
    {"stream", command_stream, "timelines, from any source", "timelines are an .evz file for each node",
     ".evz ", .writes_several = true},
    {"all", command_all, NULL, "without --format, the results are a directory of files", "", true,
     .shows_regions = true},
    {"serve", command_serve, .help = NULL},
    {"watch", command_watch, .help = NULL},
    {"doctor", command_doctor, .help = NULL},
    {"print-config", command_print_config, .help = NULL},
    {"avail-metrics", command_avail_metrics, .help = NULL},
    {"version", command_version, .help = NULL},
    {"help", command_help, .help = NULL},
    {"help-all", command_help_all, .help = NULL},
    {0},
};

static void name_written_files(const struct staging *staging, struct reporter *reporter)
{
    size_t count = staging_count(staging);
    size_t named = count > FILES_TO_NAME ? FILES_TO_NAME - 2 : count;
    for (size_t i = 0; i < named; i++)
        if (strcmp(staging_path(staging, i), "-") != 0)
            reporter_say(reporter, REPORT_NOTE, "wrote %s", staging_path(staging, i));
    if (count > named)
        reporter_say(reporter, REPORT_NOTE, "wrote %zu more files", count - named);
}

static bool run(const struct options *options, struct console *console, struct error *error)
{
    struct session session;
    options_warn(options, &console->reporter);
    bool done = session_open(&session, options, &console->reporter, error) &&
                destination_check(options, error) && options->command->run(&session, error);
    session_unload(&session);
    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = error_set(error, "cannot write to standard output: %s", strerror(errno));
    if (done && options->strict && console->damage_reports > 0)
        done = error_set(error,
                         "the input is damaged or incomplete, and --strict was given; no file was written");
    done = done && staging_commit(session.staging, error);
    if (done)
        name_written_files(session.staging, &console->reporter);
    session_close(&session);
    return done;
}

int main(int argc, char **argv)
{
    struct options options;
    struct console console;
    struct error error = {0};
    cleanup_install();
    bool parsed = options_parse(&options, commands, argc, argv, &error);
    console_open(&console, options.program, options.quiet);
    bool done = parsed && run(&options, &console, &error);
    if (!parsed)
        error_append(&error, "\nTry '%s --help'.", options.program);
    if (!done)
        console_error(&console, error.text);
    options_destroy(&options);
    return done ? 0 : error.usage ? EXIT_USAGE : EXIT_FAILED;
}

#include "replay/command/commands.h"

#include <strings.h>

const struct command commands[] = {
    {"summary", command_summary, true, "energy, power and findings; --json or -o X.csv give rows",
     .output = {"a summary is text, .json or .csv", ".json .csv .png .pdf .svg ", false}},
    {"runtime", command_runtime, true, "heatmaps as PNG, PDF or SVG",
     .output = {"a picture is .png, .pdf or .svg", ".png .pdf .svg ", false}},
    {"ear2prv", command_ear2prv, true, "a Paraver trace with ready-made views",
     .output = {"a trace is a .prv file and others beside it", ".prv .prv.gz ", true}},
    {"report", command_report, true, "a dashboard in one HTML file",
     .output = {"a report is .html", ".html .htm ", false}},
    {"fleet", command_fleet, true, "many jobs grouped by behaviour and ranked by energy",
     .output = {"a fleet is .html or .json", ".html .htm .json ", false}},
    {"csv", command_csv, true, "loops, applications and events as CSV",
     .output = {"an export is three .csv files", ".csv ", true}},
    {"stream", command_stream, true, "timelines, from any source",
     .output = {"timelines are an .evz file for each node", ".evz ", true}},
    {"all", command_all, .output = {"without --format, the results are a directory of files", "", true}},
    {"serve", command_serve, .is_format = false},
    {"watch", command_watch, .is_format = false},
    {"doctor", command_doctor, .is_format = false},
    {"print-config", command_print_config, .is_format = false},
    {"avail-metrics", command_avail_metrics, .is_format = false},
    {"version", command_version, .is_format = false},
    {"help", command_help, .is_format = false},
};
const size_t command_count = COUNT_OF(commands);

const struct command *command_find(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (strcasecmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

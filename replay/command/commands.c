#include "replay/command/commands.h"

#include <strings.h>

const struct command commands[] = {
    {"summary", command_summary, true, "energy, power and findings; --json or -o X.csv give rows"},
    {"runtime", command_runtime, true, "heatmaps as PNG, PDF or SVG"},
    {"ear2prv", command_ear2prv, true, "a Paraver trace with ready-made views"},
    {"report", command_report, true, "a dashboard in one HTML file"},
    {"fleet", command_fleet, true, "many jobs grouped by behaviour and ranked by energy"},
    {"csv", command_csv, true, "loops, applications and events as CSV"},
    {"stream", command_stream, true, "timelines, from any source"},
    {"all", command_all, false, NULL},
    {"serve", command_serve, false, NULL},
    {"watch", command_watch, false, NULL},
    {"doctor", command_doctor, false, NULL},
    {"print-config", command_print_config, false, NULL},
    {"avail-metrics", command_avail_metrics, false, NULL},
    {"version", command_version, false, NULL},
    {"help", command_help, false, NULL},
};
const size_t command_count = COUNT_OF(commands);

const struct command *command_find(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (strcasecmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

#include "replay/command/destination.h"

#include "replay/base/os/file.h"

#include <string.h>

/* Any other ending is just a part of the name, as in `1001.0`. */
static const struct {
    const char *ending;
    const char *format; /* the one to suggest */
} endings[] = {
    {".png", "runtime"}, {".pdf", "runtime"},   {".svg", "runtime"},    {".prv", "ear2prv"},
    {".html", "report"}, {".htm", "report"},    {".prv.gz", "ear2prv"}, {".json", "summary"},
    {".csv", "csv"},     {".evz", "stream"},    {".jpg", NULL},         {".jpeg", NULL},
    {".gif", NULL},      {".tif", NULL},        {".tiff", NULL},        {".webp", NULL},
    {".eps", NULL},      {".ps", NULL},         {".md", "compare"},     {".markdown", "compare"},
    {".tex", "compare"}, {".latex", "compare"},
};

static bool takes_ending(const struct command *command, const char *ending)
{
    char *word = text_format("%s ", ending);
    bool takes = strstr(command->endings, word) != NULL;
    free(word);
    return takes;
}

static bool check_name(const struct command *command, const struct options *options, struct error *error)
{
    const char *output = options->output;
    if (command->writes_several && (strcmp(output, "-") == 0 || strcmp(output, "/dev/stdout") == 0))
        return error_usage(error, "-o %s: %s, which cannot go to standard output", output, command->writes);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (!text_ends_with(output, endings[i].ending) || takes_ending(command, endings[i].ending))
            continue;
        if (!endings[i].format)
            return error_usage(error, "-o %s: %s", output, command->writes);
        /* ear-job-visualizer takes such a name as a stem, and scripts may give one -o to both its formats. */
        if (!options->as_incumbent)
            return error_usage(error, "-o %s: %s; --format %s writes %s", output, command->writes,
                               endings[i].format, endings[i].ending);
    }
    return true;
}

bool destination_check(const struct options *options, struct error *error)
{
    const struct command *command = options->command;
    return !options->output || !command->writes || destination_is_directory(options->output) ||
           check_name(command, options, error);
}

bool destination_is_directory(const char *output)
{
    return output && strcmp(output, "-") != 0 && (text_ends_with(output, "/") || file_is_directory(output));
}

char *destination_file(const char *output, const char *name)
{
    return destination_is_directory(output) ? file_join(output, name) : text_copy(output ? output : name);
}

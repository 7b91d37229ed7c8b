/* The commands that tell of the program itself. */
#include "common/version.h"
#include "replay/cli/command_line.h"
#include "replay/command/commands.h"

bool command_version(struct session *session, struct error *error)
{
    (void)error;
    printf("%s%s " EARVIZ_VERSION "\n", session->options->program,
           session->options->as_incumbent ? " (earviz)" : "");
    return true;
}

static void put_usage(struct buffer *text, const char *program)
{
    buffer_format(text,
                  "Usage: %s [PATH...] [-j JOB[.STEP]] [OPTION...]\n\n"
                  "Shows what a job measured by EAR did and cost. PATH is timelines, EAR's CSV\n"
                  "files or directories. Without it, EARVIZ_PREFIX, the site's prefix and the\n"
                  "working directory are searched, then EAR's database and eacct.\n",
                  program);
}

/* With the usage, this must fit a screen of 80 columns and 24 lines. */
bool command_help(struct session *session, struct error *error)
{
    (void)error;
    static const struct {
        const char *arguments, *result;
    } uses[] = {
        {"-j 1234", "the summary, and files in earviz-1234/"},
        {"-j 1234 --format summary", "the summary alone; --json for scripts"},
        {"-j 1234 -m dc_power --format runtime", "a heatmap; --avail-metrics lists more"},
        {"-j 1230-1234 --by job --co2 250", "totals, with their carbon"},
        {"-j 1230-1234 --format compare", "which clock or policy to use"},
        {"-j 1234 --watch", "follow it here; --serve for a browser"},
        {"--doctor", "why a job left no data"},
    };
    struct buffer text = {0};
    put_usage(&text, session->options->program);
    buffer_put(&text, "\nCommon uses:\n");
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        buffer_format(&text, "  %-38s %s\n", uses[i].arguments, uses[i].result);
    buffer_put(&text, "\nFormats:");
    for (const struct command *command = session->options->commands; command->name; command++)
        if (command->help)
            buffer_format(&text, " %s", command->name);
    buffer_put(&text, "\n-s, --nodes, --from and --to take a part of the job, and -o names the output.\n\n"
                      "--help-all lists every option. The manual is 'man earviz-replay'.\n");
    fputs(text.data, stdout);
    free(text.data);
    return true;
}

/* scripts/make-man and the completion read this text. */
bool command_help_all(struct session *session, struct error *error)
{
    (void)error;
    struct buffer text = {0};
    put_usage(&text, session->options->program);
    buffer_put(&text, "\nWithout --format it prints the summary, and writes the trace, an overview and\n"
                      "the report to earviz-JOB/.\n\nFormats:\n");
    for (const struct command *command = session->options->commands; command->name; command++)
        if (command->help)
            buffer_format(&text, "  %-9s %s\n", command->name, command->help);
    options_describe(&text);
    buffer_put(&text, "\nExit status: 0 done, 1 failed, 2 usage. The manual is 'man earviz-replay'.\n");
    fputs(text.data, stdout);
    free(text.data);
    return true;
}

bool command_print_config(struct session *session, struct error *error)
{
    (void)error;
    char *text = memory_checked(cJSON_Print(session->config.root));
    puts(text);
    cJSON_free(text);
    /* Without a site's file, all that is not a default is the user's own. */
    for (enum config_layer layer = 0; layer < CONFIG_LAYERS && session->config.files[CONFIG_SITE].path;
         layer++) {
        char *origin =
            session->config.files[layer].path ? config_describe_file(&session->config, layer) : NULL;
        if (origin)
            reporter_say(session->reporter, REPORT_NOTE, "%s", origin);
        free(origin);
    }
    return true;
}

static void print_printable(const char *before, const char *text)
{
    char *printable = text_printable(text, false);
    printf("%s%s", before, printable);
    free(printable);
}

/* In the words of ear-job-visualizer, since scripts read these lines. */
bool command_avail_metrics(struct session *session, struct error *error)
{
    (void)error;
    static const struct {
        enum scope scope;
        const char *name;
    } scopes[] = {{SCOPE_NODE, "Node"}, {SCOPE_GPU, "GPU"}, {SCOPE_SOCKET, "socket"}};
    print_printable("Configuration: ", session->config.path ? session->config.path : "built-in");
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        struct texts names = {0};
        config_measure_names(&session->config, scopes[i].scope, &names);
        printf("\nAvailable %s metrics:", scopes[i].name);
        for (size_t name = 0; name < names.count; name++)
            print_printable(" ", names.items[name]);
        texts_destroy(&names);
    }
    putchar('\n');
    return true;
}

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

bool command_help(struct session *session, struct error *error)
{
    (void)error;
    const char *program = session->options->program;
    struct buffer text = {0};
    buffer_format(&text,
                  "Usage: %s [PATH...] [-j JOB[.STEP]] [--format FORMAT] [-o OUT] [OPTION...]\n\n"
                  "Shows what a job measured by EAR did and cost. PATH is any mix of timelines, EAR CSV\n"
                  "files and directories; without it, EARVIZ_PREFIX and the working directory are searched,\n"
                  "then EAR's database and eacct. Without --format it prints the summary and writes the\n"
                  "trace, overview and report to earviz-JOB/.\n\nExamples:\n",
                  program);
    static const char *const examples[] = {
        "-j 1234",
        "-j 1234.0 --format runtime -m dc_power gpu_util -o job.pdf",
        "runs/ --format ear2prv --nodes 'cn[01-16]' --from 15m --to 1h -o part",
        "-j 1234 --format summary --compare 1230",
        "-j 1234 --serve",
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        buffer_format(&text, "  %s %s\n", program, examples[i]);
    buffer_put(&text, "\nFormats:\n");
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

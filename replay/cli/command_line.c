#include "replay/cli/command_line.h"

#include "replay/base/os/file.h"
#include "replay/base/os/parallel.h"
#include "replay/base/quantity.h"
#include "replay/cli/option_table.h"

#include <getopt.h>
#include <unistd.h>

enum { FIRST_ROW_CODE = 256, PLAIN_WORD = 1 };

/* The table in getopt's terms. */
struct grammar {
    ARRAY(struct option) names;
    struct texts abbreviations;
    struct buffer letters;
};

static bool is_kept_abbreviation(const struct option_row *row, size_t length)
{
    if (!row->incumbent)
        return row->shortest > 0 && length >= row->shortest;
    for (const struct option_row *other = option_rows; other < option_rows + option_row_count; other++)
        if (other != row && strncmp(other->name, row->name, length) == 0 &&
            (other->incumbent || !other->name[length]))
            return false;
    return true;
}

static void grammar_build(struct grammar *grammar)
{
    buffer_put(&grammar->letters, "-:"); /* words in their order, and no messages */
    for (size_t i = 0; i < option_row_count; i++) {
        const struct option_row *row = &option_rows[i];
        int argument = !row->argument          ? no_argument
                       : *row->argument == '[' ? optional_argument
                                               : required_argument;
        struct option option = {row->name, argument, NULL, FIRST_ROW_CODE + (int)i};
        *ARRAY_PUSH(&grammar->names) = option;
        if (row->letter)
            buffer_format(&grammar->letters, "%c%s", row->letter, row->argument ? ":" : "");
        /* Listed by name, since our further options would make some of them ambiguous. */
        for (size_t length = 1; row->name[length]; length++) {
            if (!is_kept_abbreviation(row, length))
                continue;
            option.name = *ARRAY_PUSH(&grammar->abbreviations) = text_format("%.*s", (int)length, row->name);
            *ARRAY_PUSH(&grammar->names) = option;
        }
    }
    *ARRAY_PUSH(&grammar->names) = (struct option){0};
}

static const struct option_row *row_of_code(int code)
{
    for (size_t i = 0; i < option_row_count; i++)
        if (code == FIRST_ROW_CODE + (int)i || (code != 0 && code == option_rows[i].letter))
            return &option_rows[i];
    return NULL;
}

static bool refuse_option(int code, const char *word, struct error *error)
{
    const struct option_row *row = row_of_code(optopt);
    if (row && code == ':')
        return error_set(error, "--%s needs a value: %s", row->name, row->argument);
    if (row)
        return error_set(error, "--%s takes no value", row->name);
    if (optopt != 0)
        return error_set(error, "there is no option -%c", optopt);
    char *name = text_format("%.*s", (int)MIN_OF(strcspn(word + 2, "="), (size_t)80), word + 2);
    const char *names[64];
    struct buffer meant = {0};
    for (size_t i = 0; i < option_row_count; i++) {
        names[i] = option_rows[i].name;
        if (option_rows[i].help && strncmp(names[i], name, strlen(name)) == 0)
            buffer_format(&meant, "%s--%s", meant.size > 0 ? " or " : "", names[i]);
    }
    const char *nearest = text_nearest(name, names, option_row_count);
    if (meant.size > 0)
        error_format(error, "--%s could be %s", name, meant.data);
    else if (nearest)
        error_format(error, "there is no option --%s; did you mean --%s?", name, nearest);
    else
        error_format(error, "there is no option --%s", name);
    free(meant.data);
    free(name);
    return false;
}

/* Messages quote a PATH or a value, and a login becomes one if it lacks its quotes or an option its value. */
static bool check_no_login(const struct option_row *row, const char *text, struct error *error)
{
    static const char *const signs[] = {"password=", "mariadb://", "mysql://", "postgresql://",
                                        "postgres://"};
    if (!text || (row && row->offset == offsetof(struct options, database)))
        return true;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(text, signs[i]) && access(text, F_OK) != 0)
            return error_set(
                error,
                "%s%s looks like a database login (it is not shown, for it may hold a password); "
                "give that in quotes: --db 'host=HOST dbname=ear user=USER' or --db "
                "'mariadb://USER@HOST/EAR'",
                row ? "the value of --" : "a PATH", row ? row->name : "");
    return true;
}

static bool store(struct options *options, const struct option_row *row, const char *text,
                  struct error *error)
{
    if (!check_no_login(row, text, error))
        return false;
    options->given |= UINT64_C(1) << (row - option_rows);
    return row->store(row, (char *)options + row->offset, text, error) ||
           error_set(error, "--%s: %s", row->name, error->text);
}

static bool ignores_later_words(const struct command *command)
{
    return strcmp(command->name, "help") == 0 || strcmp(command->name, "help-all") == 0 ||
           strcmp(command->name, "version") == 0;
}

static bool read_words(struct options *options, const struct grammar *grammar, int argc, char **argv,
                       struct error *error)
{
    const struct option_row *repeating = NULL; /* takes the plain words that follow it */
    optind = 0;
    for (int code;
         (code = getopt_long(argc, argv, grammar->letters.data, grammar->names.items, NULL)) != -1;) {
        if (code == PLAIN_WORD && !repeating) {
            texts_add(&options->paths, optarg);
            continue;
        }
        const struct option_row *row = code == PLAIN_WORD ? repeating : row_of_code(code);
        if (!row)
            return refuse_option(code, argv[optind - 1], error);
        const char *text = optarg;
        uint64_t number;
        if (!text && row->argument && optind < argc && text_to_natural(argv[optind], &number) &&
            !file_is_directory(argv[optind]))
            text = argv[optind++];
        if (!store(options, row, text, error))
            return false;
        if (options->command && ignores_later_words(options->command))
            return true;
        repeating = row->repeats ? row : NULL;
    }
    for (; optind < argc; optind++)
        texts_add(&options->paths, argv[optind]);
    for (size_t i = 0; i < options->paths.count; i++)
        if (!check_no_login(NULL, options->paths.items[i], error))
            return false;
    return true;
}

static bool check_together(const struct options *options, struct error *error)
{
    const struct selection *selection = &options->selection;
    if (selection->from.kind != MOMENT_UNSET && selection->from.kind == selection->to.kind &&
        selection->from.ms >= selection->to.ms)
        return error_set(error, "--from must be earlier than --to");
    if (options->start_time.kind != options->end_time.kind)
        return error_set(error, "--start-time and --end-time go together");
    if (options->start_time.kind != MOMENT_UNSET && options->start_time.ms >= options->end_time.ms)
        return error_set(error, "--start-time must be earlier than --end-time");
    if (options->trace_start.kind != MOMENT_UNSET && !options->merge)
        return error_set(error,
                         "--trace-start goes with --merge; --from sets the start of the job's own trace");
    if (selection->shard_count > 0 && options->compared.count > 0)
        return error_set(error, "--compare does not go with --shard");
    if (options->by && options->compared.count > 0)
        return error_set(error, "choose either --by or --compare");
    if (options->by && options->start_time.kind != MOMENT_UNSET && selection_has_window(selection))
        return error_set(error, "with --by, choose either --start-time and --end-time, or --from and --to");
    if (options->max_nodes > 0 && options->min_nodes > options->max_nodes)
        return error_set(error, "--min-nodes is above --max-nodes");
    for (size_t i = 0; options->command && i < selection->jobs.count; i++)
        if (selection->jobs.items[i].further > 0 && strcmp(options->command->name, "fleet") == 0)
            return error_set(error, "in a fleet, -j marks single jobs, and %s is several",
                             job_spec_name(&selection->jobs.items[i]).text);
    for (size_t i = 0; selection->has_step && i < selection->jobs.count; i++)
        if (selection->jobs.items[i].has_step && selection->jobs.items[i].step != selection->step)
            return error_set(error, "-j %s and -s %s name different steps",
                             job_spec_name(&selection->jobs.items[i]).text, step_name(selection->step).text);
    return true;
}

/* Pictures and folders set two runs side by side. A summary sets each beside the first. */
static bool add_compared_runs(struct options *options, struct error *error)
{
    if (!options->command && !options->json && options->compared.count > 1)
        options->command = command_find(options->commands, "compare");
    const char *name = options->command ? options->command->name : "";
    if (strcmp(name, "runtime") == 0 && options->compared.count > 1)
        return error_usage(error, "heatmaps set two runs side by side; --format compare takes any number");
    for (size_t i = 0; i < options->compared.count; i++)
        if (strcmp(name, "compare") == 0 && options->selection.jobs.count > 0)
            *ARRAY_PUSH(&options->selection.jobs) = options->compared.items[i];
    return true;
}

bool options_parse(struct options *options, const struct command *commands, int argc, char **argv,
                   struct error *error)
{
    *options = (struct options){.program = argc > 0 ? file_base_name(argv[0]) : "earviz-replay",
                                .commands = commands,
                                .max_slowdown_pct = 5};
    options->as_incumbent = strcmp(options->program, "ear-job-visualizer") == 0 ||
                            strcmp(options->program, "ear-job-analytics") == 0;
    struct grammar grammar = {0};
    grammar_build(&grammar);
    bool valid = read_words(options, &grammar, argc, argv, error) && check_together(options, error);
    if (valid && options->as_incumbent && !options->command)
        valid = error_set(error, "one of --format, --print-config and --avail-metrics is required");
    error->usage = !valid;
    free(grammar.names.items);
    free(grammar.letters.data);
    texts_destroy(&grammar.abbreviations);

    if (options->loops_file)
        texts_add(&options->paths, options->loops_file);
    if (options->apps_file)
        texts_add(&options->paths, options->apps_file);
    /* These ask for a summary and for nothing else. */
    bool summary = options->json || options->by || options->users.count + options->names.count > 0 ||
                   options->start_time.kind != MOMENT_UNSET || options->selection.shard_count;
    valid = valid && add_compared_runs(options, error);
    if (!options->command)
        options->command = command_find(commands, summary ? "summary" : options->merge ? "ear2prv" : "all");
    /* Totals have the joules that were used in the period, so that adjacent periods add up. */
    if (options->by && options->start_time.kind != MOMENT_UNSET &&
        strcmp(options->command->name, "summary") == 0) {
        options->selection.from = options->start_time;
        options->selection.to = options->end_time;
        options->selection.window_is_period = true;
    }
    if (options->threads == 0)
        options->threads = parallel_default_threads();
    options->prv_classic |= options->as_incumbent;
    return valid;
}

void options_destroy(struct options *options)
{
    selection_destroy(&options->selection);
    free(options->compared.items);
    texts_destroy(&options->paths);
    free(options->jobs_file);
    texts_destroy(&options->metrics);
    texts_destroy(&options->darshan_files);
    texts_destroy(&options->file_system.series);
    texts_destroy(&options->file_system.fullness);
    texts_destroy(&options->file_system.maps);
    texts_destroy(&options->users);
    texts_destroy(&options->names);
}

static void warn_of_repeated_time(const char *option, struct moment moment, struct reporter *reporter)
{
    if (moment.repeated)
        reporter_say(reporter, REPORT_WARNING,
                     "%s: clocks went back, so this local time occurs twice; the first is used, %s. For the "
                     "second, add the offset from UTC, as in 2026-10-25T02:30+01:00",
                     option, quantity_date(moment.ms).text);
}

void options_warn(const struct options *options, struct reporter *reporter)
{
    warn_of_repeated_time("--from", options->selection.from, reporter);
    warn_of_repeated_time("--to", options->selection.to, reporter);
    warn_of_repeated_time("--start-time", options->start_time, reporter);
    warn_of_repeated_time("--end-time", options->end_time, reporter);
    warn_of_repeated_time("--trace-start", options->trace_start, reporter);
    char *word = text_format(" %s ", options->command->name);
    for (size_t i = 0; i < option_row_count; i++)
        if ((options->given >> i & 1) && option_rows[i].commands && !strstr(option_rows[i].commands, word))
            reporter_say(reporter, REPORT_WARNING, "--%s has no effect on this output", option_rows[i].name);
    free(word);
}

void options_describe(struct buffer *text)
{
    for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
        if (row->heading)
            buffer_format(text, "\n%s:\n", row->heading);
        if (!row->help)
            continue;
        char *form = text_format("%c%c%c --%s %s", row->letter ? '-' : ' ', row->letter ? row->letter : ' ',
                                 row->letter ? ',' : ' ', row->name, row->argument ? row->argument : "");
        buffer_format(text, "  %-25s %s\n", form, row->help);
        free(form);
    }
}

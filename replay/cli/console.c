#include "replay/cli/console.h"

#include "replay/base/moment.h"
#include "replay/base/os/terminal.h"
#include "replay/base/text.h"

#include <stdio.h>
#include <unistd.h>

/* Work that ends before the first delay shows no progress at all. */
enum { FIRST_PROGRESS_MS = 500, PROGRESS_PERIOD_MS = 100 };

/* Takes the line of progress away, as finished work does by itself. */
static void console_clear(struct console *console)
{
    if (console->progress_shown)
        fputs("\r\033[K", stderr);
    console->progress_shown = false;
}

static void print(struct console *console, const char *label, const char *text)
{
    char *printable = text_printable(text, true);
    console_clear(console);
    fprintf(stderr, "%s: %s%s\n", console->program, label, printable);
    free(printable);
}

/* The lock of stderr also guards the console. */
static void on_message(struct reporter *reporter, enum report_level level, const char *text)
{
    struct console *console = (struct console *)reporter;
    flockfile(stderr);
    console->damage_reports += level == REPORT_DAMAGE;
    if (level != REPORT_NOTE || !console->quiet)
        print(console, level == REPORT_NOTE ? "" : "warning: ", text);
    funlockfile(stderr);
}

static void on_progress(struct reporter *reporter, const char *task, uint64_t done, uint64_t total)
{
    struct console *console = (struct console *)reporter;
    int64_t now_ms = moment_now_ms();
    flockfile(stderr);
    if (total > 0 && done >= total) {
        console_clear(console);
    } else if (now_ms >= console->next_progress_ms) {
        if (total > 0)
            fprintf(stderr, "\r%s: %d%%\033[K", task, (int)(100 * (double)done / (double)total));
        else
            fprintf(stderr, "\r%s: %llu\033[K", task, (unsigned long long)done);
        console->progress_shown = true;
        console->next_progress_ms = now_ms + PROGRESS_PERIOD_MS;
    }
    funlockfile(stderr);
}

void console_open(struct console *console, const char *program, bool quiet)
{
    bool shows_progress = !quiet && isatty(STDERR_FILENO) && !terminal_is_dumb();
    *console = (struct console){.reporter = {on_message, shows_progress ? on_progress : NULL},
                                .program = program,
                                .quiet = quiet,
                                .next_progress_ms = moment_now_ms() + FIRST_PROGRESS_MS};
}

void console_error(struct console *console, const char *text)
{
    print(console, "error: ", text);
}

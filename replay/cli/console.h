/* The reporter that writes to standard error, with a line of progress if that is a terminal. */
#ifndef EARVIZ_CONSOLE_H
#define EARVIZ_CONSOLE_H

#include "replay/base/reporter.h"

#include <stdbool.h>

struct console {
    struct reporter reporter;
    const char *program;
    bool quiet, progress_shown;
    int64_t next_progress_ms;
    unsigned damage_reports;
};

void console_open(struct console *console, const char *program, bool quiet);

void console_error(struct console *console, const char *text);

#endif

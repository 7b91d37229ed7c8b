#include "replay/base/reporter.h"

#include "replay/base/text.h"

void reporter_say(struct reporter *reporter, enum report_level level, const char *format, ...)
{
    if (!reporter)
        return;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    reporter->message(reporter, level, text.data);
    free(text.data);
}

void reporter_progress(struct reporter *reporter, const char *task, uint64_t done, uint64_t total)
{
    if (reporter && reporter->progress)
        reporter->progress(reporter, task, done, total);
}

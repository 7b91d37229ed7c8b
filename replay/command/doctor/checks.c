#include "replay/command/doctor/checks.h"

void doctor_say(struct doctor *doctor, enum outcome outcome, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "warn", "FAIL"};
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    char *printable = text_printable(text.data, true);
    char *rest = printable;
    printf("%-4s  %-11s  %s\n", labels[outcome], doctor->topic, strsep(&rest, "\n"));
    while (rest)
        printf("%-4s  %-11s  %s\n", "", "", strsep(&rest, "\n"));
    fflush(stdout);
    doctor->warnings += outcome == OUTCOME_WARN;
    doctor->failures += outcome == OUTCOME_FAIL;
    free(printable);
    free(text.data);
}

#include "replay/output/export/csv.h"
#include "replay/base/os/file.h"
#include "replay/command/commands.h"

#include <inttypes.h>

/* The start of the three names: -o, with the job's name if that is missing or only a directory. */
static char *choose_base(const char *output, const struct view *view)
{
    if (output && !destination_is_directory(output))
        return text_format(
            "%.*s", (int)(strlen(output) - (text_ends_with(output, ".csv") ? strlen(".csv") : 0)), output);
    char *name = view->job_count == 1 ? text_format("earviz-%" PRIu64, view->jobs->id) : text_copy("earviz");
    char *base = file_join(output ? output : "", name);
    free(name);
    return base;
}

bool command_csv(struct session *session, struct error *error)
{
    const struct view *view = session_load(session, &session->options->selection, error);
    if (!view)
        return false;
    char *base = choose_base(session->options->output, view);
    bool done = csv_export(view, base, session->staging, session->reporter, error);
    free(base);
    return done;
}

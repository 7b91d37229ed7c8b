#include "replay/output/export/csv.h"
#include "replay/command/commands.h"

#include <inttypes.h>

bool command_csv(struct session *session, struct error *error)
{
    const struct view *view = session_load(session, &session->options->selection, error);
    if (!view)
        return false;
    const char *output = session->options->output;
    char *name = view->job_count == 1 ? text_format("earviz-%" PRIu64, view->jobs->id) : text_copy("earviz");
    char *base = destination_file(output, name); /* the start of the three names */
    if (text_ends_with(base, ".csv"))
        base[strlen(base) - strlen(".csv")] = '\0';
    bool done = csv_export(view, base, session->staging, session->reporter, error);
    free(base);
    free(name);
    return done;
}

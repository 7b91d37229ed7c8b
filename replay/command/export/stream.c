#include "replay/output/export/stream.h"
#include "replay/command/commands.h"
#include "replay/source/timeline/replacement.h"

bool command_stream(struct session *session, struct error *error)
{
    const char *prefix = session->options->output ? session->options->output : "";
    struct replacement plan = {&session->options->selection, session->staging, session->reporter,
                               .started_ms = moment_now_ms()};
    const struct view *view = session_load(session, plan.selection, error);
    if (!view || !replacement_plan(&plan, view, prefix, error) ||
        !stream_export(view, prefix, plan.files > 0, session->staging, session->reporter, error))
        return false;
    if (plan.tails > 0)
        reporter_say(session->reporter, REPORT_NOTE, "folding in and removing %zu tail%s", plan.tails,
                     text_plural(plan.tails));
    return true;
}

#include "replay/output/stream.h"
#include "replay/command/commands.h"

bool command_stream(struct session *session, struct error *error)
{
    const char *output = session->options->output;
    if (output && strcmp(output, "-") == 0)
        return error_usage(error,
                           "--format stream writes a file for each node, so -o must give a directory or "
                           "the start of their names");
    const struct view *view = session_load(session, &session->options->selection, error);
    return view && stream_export(view, output ? output : "", session->staging, session->reporter, error);
}

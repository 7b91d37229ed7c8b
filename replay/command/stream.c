#include "replay/command/commands.h"

bool command_stream(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "stream is not built yet");
}

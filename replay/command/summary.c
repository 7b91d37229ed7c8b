#include "replay/command/commands.h"

bool command_summary(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "summary is not built yet");
}

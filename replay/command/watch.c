#include "replay/command/commands.h"

bool command_watch(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "watch is not built yet");
}

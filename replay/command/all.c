#include "replay/command/commands.h"

bool command_all(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "all is not built yet");
}

#include "replay/command/commands.h"

bool command_fleet(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "fleet is not built yet");
}

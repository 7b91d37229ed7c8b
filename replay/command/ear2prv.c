#include "replay/command/commands.h"

bool command_ear2prv(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "ear2prv is not built yet");
}

#include "replay/command/commands.h"

bool command_serve(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "serve is not built yet");
}

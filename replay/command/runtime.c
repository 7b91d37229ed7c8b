#include "replay/command/commands.h"

bool command_runtime(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "runtime is not built yet");
}

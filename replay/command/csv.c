#include "replay/command/commands.h"

bool command_csv(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "csv is not built yet");
}

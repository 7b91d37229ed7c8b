#include "replay/command/commands.h"

bool command_report(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "report is not built yet");
}

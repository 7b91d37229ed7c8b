#include "replay/command/commands.h"

bool command_doctor(struct session *session, struct error *error)
{
    (void)session;
    return error_set(error, "doctor is not built yet");
}

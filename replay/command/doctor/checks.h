/* The checks of --doctor. */
#ifndef EARVIZ_CHECKS_H
#define EARVIZ_CHECKS_H

#include "replay/cli/session.h"

enum outcome {
    OUTCOME_OK,
    OUTCOME_NOTE, /* recording works, but this may matter */
    OUTCOME_WARN, /* nothing is recorded, unless something that the check cannot see makes up for it */
    OUTCOME_FAIL, /* nothing is recorded */
};

struct doctor {
    struct session *session;
    const char *topic; /* of the running check */
    unsigned warnings, failures;
};

/* Prints a result. What follows a line feed in it is the remedy. */
PRINTF_LIKE(3, 4) void doctor_say(struct doctor *doctor, enum outcome outcome, const char *format, ...);

void doctor_check_plugin(struct doctor *doctor);
void doctor_check_activation(struct doctor *doctor);
void doctor_check_variables(struct doctor *doctor);
void doctor_check_destination(struct doctor *doctor);
void doctor_check_ear(struct doctor *doctor);
void doctor_check_config(struct doctor *doctor);

#endif

/* The names of Lustre's targets, such as scratch-OST001f_UUID. */
#ifndef EARVIZ_LUSTRE_NAME_H
#define EARVIZ_LUSTRE_NAME_H

#include <stdbool.h>

enum { LUSTRE_NAME_BYTES = 64 };

struct lustre_name {
    char file_system[LUSTRE_NAME_BYTES]; /* empty in a name that starts with OST or MDT */
    bool is_ost;                         /* or else an MDT */
    unsigned index;
};

/* False if the text names no target. What follows the index after '_', '-' or ':' is ignored. */
bool lustre_name_parse(const char *text, struct lustre_name *name);

#endif

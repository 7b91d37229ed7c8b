#include "replay/source/csv/csv_columns.h"

#include <string.h>

const char *csv_plain_name(const char *name, char plain[COLUMN_NAME_BYTES])
{
    name += strspn(name, "# ");
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    if (length >= COLUMN_NAME_BYTES)
        length = 0;
    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(name[i] == ' ' ? '_' : name[i]);
    plain[length] = '\0';
    return plain;
}

#include "common/extras.h"

#include <string.h>

int extras_slot(struct extras *extras, const char *name, size_t length)
{
    if (length >= COLUMN_NAME_BYTES || memchr(name, '\0', length))
        return -1;
    for (unsigned i = 0; i < extras->count; i++)
        if (extras->names[i][length] == '\0' && memcmp(extras->names[i], name, length) == 0)
            return (int)(SLOT_EXTRA + i);
    if (extras->count == WIDTH_EXTRA)
        return -1;
    memcpy(extras->names[extras->count], name, length);
    extras->names[extras->count][length] = '\0';
    return (int)(SLOT_EXTRA + extras->count++);
}

int extras_all_gpus_slot(struct extras *extras)
{
    static const char name[] = "ALL_GPUS_POWER_W";
    return extras_slot(extras, name, strlen(name));
}

const char *extras_column(const struct extras *extras, unsigned slot, enum record_kind kind,
                          char name[COLUMN_NAME_BYTES])
{
    if (slot < SLOT_EXTRA)
        return catalogue_column(slot, kind, name);
    return memcpy(name, extras->names[slot - SLOT_EXTRA], COLUMN_NAME_BYTES);
}

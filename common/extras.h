/* Names for the extra slots, which hold numeric columns that the catalogue does not know. */
#ifndef EARVIZ_EXTRAS_H
#define EARVIZ_EXTRAS_H

#include "common/catalogue.h"

struct extras {
    unsigned count; /* names[i] is the column of slot SLOT_EXTRA + i */
    char names[WIDTH_EXTRA][COLUMN_NAME_BYTES];
};

/* The slot of the column `name`, which gets one if it is new. -1 if the name is too long or none is left. */
int extras_slot(struct extras *extras, const char *name, size_t length);

/* The slot of the daemon's power of all GPUs together, which is no metric of the catalogue. Or -1. */
int extras_all_gpus_slot(struct extras *extras);

/* As catalogue_column, for any slot. */
const char *extras_column(const struct extras *extras, unsigned slot, enum record_kind kind,
                          char name[COLUMN_NAME_BYTES]);

#endif

/* What differs in the files of EAR 3.3 to 4.2: the names of columns, and how GPUs are numbered. */
#ifndef EARVIZ_CSV_OLD_H
#define EARVIZ_CSV_OLD_H

#include "common/record.h"
#include "replay/source/csv/csv_columns.h"

/* Gives ids to a header's columns that have an old name, and sets the layout's `old`. */
void csv_old_identify(struct csv_layout *layout);

/*
 * Some builds of EAR 4.0 name IO_MBS, P.MPI and GBS in this order, but write GBS first. Puts the three values
 * right, and returns true, if the record's own TPI shows that.
 */
bool csv_old_reorder_rates(const struct csv_layout *layout, struct record *record);

#endif

/*
 * From EAR 5.2 on, eacct's summary has the columns of an application. A row adds up the rates and counts of a
 * step's nodes under the first one's name, and does not say how many there were.
 */
#ifndef EARVIZ_CSV_SUMS_H
#define EARVIZ_CSV_SUMS_H

#include "common/record.h"

/* Whether an application record could be such a row. */
bool csv_sums_may_be(const struct record *application);

/* The number of nodes where the record proves it, as only one of 5.2 can, and else 1. */
unsigned csv_sums_count_nodes(const struct record *application);

/* The number of nodes that an MPI program's cycles suggest, or 1. Only for a step that has no other row. */
unsigned csv_sums_estimate_nodes(const struct record *application);

/* Turns the row of several nodes into the record of one: their mean, if `nodes` is their number. */
void csv_sums_divide(struct record *application, double nodes);

#endif

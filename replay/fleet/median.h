/* The median of some numbers. */
#ifndef EARVIZ_MEDIAN_H
#define EARVIZ_MEDIAN_H

#include <stddef.h>

/* Reorders the values, of which none is NaN. NaN if there are none. */
double median_of(double *values, size_t count);

#endif

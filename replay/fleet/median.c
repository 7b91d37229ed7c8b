#include "replay/fleet/median.h"

#include <math.h>

/* Hoare's selection: puts the value of this rank in its place, with no larger one before it. */
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t first = 0, last = count - 1; first < last;) {
        double pivot = values[rank];
        ptrdiff_t up = first;
        ptrdiff_t down = last;
        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (pivot < values[down])
                down--;
            if (up > down)
                break;
            double swapped = values[up];
            values[up++] = values[down];
            values[down--] = swapped;
        }
        first = down < rank ? up : first;
        last = rank < up ? down : last;
    }
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return NAN;
    select_rank(values, (ptrdiff_t)count, (ptrdiff_t)count / 2);
    double lower = values[(count - 1) / 2];
    for (size_t i = 0; i < (count - 1) / 2; i++)
        lower = fmax(lower, values[i]);
    return lower / 2 + values[count / 2] / 2;
}

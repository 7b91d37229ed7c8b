#include "replay/fleet/cluster/alike.h"

#include "replay/fleet/median.h"

#include <math.h>

/* For free(). */
static double *distances_to_median(const double *coordinates, size_t count, size_t dimensions)
{
    double *distances = memory_zeroed(count, sizeof *distances);
    double *values = memory_zeroed(count, sizeof *values);
    for (size_t axis = 0; axis < dimensions; axis++) {
        for (size_t i = 0; i < count; i++)
            values[i] = coordinates[i * dimensions + axis];
        double median = median_of(values, count);
        for (size_t i = 0; i < count; i++)
            distances[i] += fabs(coordinates[i * dimensions + axis] - median);
    }
    free(values);
    return distances;
}

void alike_add_cluster(struct clustering *clustering, const double *coordinates, size_t dimensions,
                       double distance, size_t least_size)
{
    if (clustering->cluster_count > 0)
        return;
    double *distances = distances_to_median(coordinates, clustering->point_count, dimensions);
    struct branch branch = {.selected = true, .death = clustering->branches.items[0].death};
    for (size_t i = 0; i < clustering->point_count; i++)
        branch.size += distances[i] < distance;
    if (branch.size >= least_size && 2 * (size_t)branch.size > clustering->point_count) {
        branch.birth = clustering->branches.items[0].death = fmax(distance, 2 * branch.death);
        for (size_t i = 0; i < clustering->point_count; i++)
            clustering->homes[i] = distances[i] < distance;
        *ARRAY_PUSH(&clustering->branches) = branch;
        clustering->cluster_count = 1;
    }
    free(distances);
}

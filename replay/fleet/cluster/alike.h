/* HDBSCAN finds clusters only by parting points, so it finds none among points that are all alike. */
#ifndef EARVIZ_ALIKE_H
#define EARVIZ_ALIKE_H

#include "replay/fleet/cluster/hdbscan.h"

/*
 * Gives a clustering without clusters one: the points nearer than `distance` to the median point, if they are
 * most of the points and at least `least_size`.
 */
void alike_add_cluster(struct clustering *clustering, const double *coordinates, size_t dimensions,
                       double distance, size_t least_size);

#endif

"""HDBSCAN by brute force and straight from its definition, as a reference for small sets."""

import math
from itertools import combinations

import numpy as np


def spanning_edges(points, min_samples):
    """The minimum spanning tree by Kruskal's method, as (reach, a, b), with ties ordered as documented."""
    points = np.asarray(points, dtype=float)
    distances = np.zeros((len(points), len(points)))
    for column in points.T:
        distances += np.abs(column[:, None] - column[None, :])
    cores = np.sort(distances, axis=1)[:, min_samples - 1]
    reaches = np.maximum(distances, np.maximum.outer(cores, cores))
    lexical = np.lexsort(points.T[::-1])
    a, b = np.array(list(combinations(lexical, 2))).T
    sets = np.arange(len(points))
    edges = []
    for pair in np.lexsort((distances[a, b], reaches[a, b])):
        i, j = a[pair], b[pair]
        if sets[i] != sets[j]:
            sets[sets == sets[i]] = sets[j]
            edges.append((float(reaches[i, j]), int(i), int(j)))
            if len(edges) == len(points) - 1:
                break
    return edges


def labels(points, min_samples, min_cluster_size):
    """A label for each point, -1 for noise."""
    trees = {point: ([point], math.inf, ()) for point in range(len(points))}
    for reach, a, b in spanning_edges(points, min_samples):
        merged = (trees[a][0] + trees[b][0], 1 / reach if reach else math.inf, (trees[a], trees[b]))
        trees.update(dict.fromkeys(merged[0], merged))

    def best(tree, birth, is_root=False):
        """The greatest stability within a cluster, and the clusters that give it."""
        members, stability, large = tree[0], 0, [tree]
        while len(large) == 1:
            held, density, children = large[0]
            large = [child for child in children if len(child[0]) >= min_cluster_size]
            leaving = len(held) - (len(large[0][0]) if len(large) == 1 else 0)
            stability += leaving * (density - birth)
        below = [best(child, density) for child in large]
        if is_root or sum(value for value, _ in below) > stability:
            return sum(value for value, _ in below), [group for _, groups in below for group in groups]
        return stability, [members]

    result = [-1] * len(points)
    for label, members in enumerate(best(trees[0], 0, is_root=True)[1]):
        for point in members:
            result[point] = label
    return result


def partition(labelling):
    """The noise and the clusters as sets of points, whatever the clusters' numbers."""
    groups = {
        label: frozenset(i for i, own in enumerate(labelling) if own == label) for label in set(labelling)
    }
    return groups.pop(-1, frozenset()), set(groups.values())

#include "replay/analysis/bins/row_source.h"

#include <math.h>

struct row_source row_source_open(const struct grid *grid, size_t row, const struct lane *lane,
                                  struct slotset *wanted)
{
    struct row_source source = {grid->rows[row].slot, grid->measure.combination, 1};
    if (source.combination != GPUS_APART)
        source.offsets = slotset_devices(&lane->loops.nonzero, SCOPE_GPU);
    else if (!grid_lane_slot(lane, grid->rows[row].slot, &source.slot))
        source.offsets = 0;
    for (unsigned rest = source.offsets; rest; rest &= rest - 1)
        slotset_add(wanted, source.slot + (unsigned)__builtin_ctz(rest));
    return source;
}

const double *row_source_values(const struct row_source *source, const struct lane_block *block,
                                double room[SAMPLE_BLOCK_ROWS])
{
    if (source->combination == GPUS_APART && source->offsets)
        return block->values[source->slot];
    int count = __builtin_popcount(source->offsets);
    for (size_t sample = 0; sample < block->samples.rows; sample++) {
        double total = count > 0 ? 0 : NAN;
        for (unsigned rest = source->offsets; rest; rest &= rest - 1)
            total += block->values[source->slot + (unsigned)__builtin_ctz(rest)][sample];
        room[sample] = source->combination == GPUS_MEAN ? total / MAX_OF(count, 1) : total;
    }
    return room;
}

double row_source_impossible(const struct row_source *source, const struct lane_block *block, size_t sample)
{
    for (unsigned rest = source->offsets; rest; rest &= rest - 1) {
        unsigned slot = source->slot + (unsigned)__builtin_ctz(rest);
        if (block->impossible[slot] >> sample & 1)
            return block->recorded[slot][sample];
    }
    return NAN;
}

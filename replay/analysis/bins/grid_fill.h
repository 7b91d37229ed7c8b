/* Bins samples into grids. Memory follows bands and columns, not samples. */
#ifndef EARVIZ_GRID_FILL_H
#define EARVIZ_GRID_FILL_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/pass/pass.h"

/* Has the pass fill grids of the same tracks. They must stay in place until it has run. */
void grid_add_to_pass(struct pass *pass, struct grid *grids, size_t count, struct grid_window window);

/* The same in a pass of their own. */
void grid_fill(struct grid *grids, size_t count, struct grid_window window, struct pass_settings settings);

/* The cell that `count` neighbours of a band make together, from cells[first] on. It needs keeps_weights. */
struct grid_cell grid_merge_cells(const struct grid *grid, size_t first, size_t count);

/* The mean number of rows that have data in those cells. It needs keeps_weights too. */
double grid_rows_with_data(const struct grid *grid, size_t first, size_t count);

#endif

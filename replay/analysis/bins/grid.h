/*
 * Samples binned by row and time, for heatmaps in pictures, pages and terminals.
 *
 *     grid_tracks_open(&tracks, job);
 *     grid_open(&grids[i], &tracks, &measures[i], most_bands);   for each measure
 *     grid_add_to_pass(&pass, grids, count, window);             see grid_fill.h
 *
 * All of it lasts as long as the job's view.
 */
#ifndef EARVIZ_GRID_H
#define EARVIZ_GRID_H

#include "replay/model/measure.h"
#include "replay/model/view.h"

enum aggregate { AGGREGATE_MEAN, AGGREGATE_MIN, AGGREGATE_MAX, AGGREGATE_COUNT };

/*
 * Lanes of one node that follow each other in time, of whatever steps. A node has one track, even without
 * loops, and more only where applications overlap: their values are kept apart, never added.
 */
struct grid_track {
    size_t node_index;
    const struct lane **lanes; /* those with loops, by start */
    size_t lane_count;
    char
        *label; /* printable: "cn01", or "cn01 step batch", "cn01 app 4711", "cn01 #2" where it has several */
};

/* Where a lane is shown. */
struct track_place {
    bool shown;
    size_t track, order; /* the latter in the tracks' `lanes` */
};

struct grid_tracks {
    const struct job *job;
    struct grid_track *items; /* nodes in natural order */
    size_t count;
    const struct lane **lanes;       /* by track, then start */
    struct track_place *places;      /* one for each of the job's lanes */
    struct slotset present, nonzero; /* of all lanes, with GPUs numbered as in grid_node_slots */
};

void grid_tracks_open(struct grid_tracks *tracks, const struct job *job);
void grid_tracks_close(struct grid_tracks *tracks);

/* A lane's slots, with its GPUs numbered as the node does, and as rows are: a task may call any GPU 0. */
struct slotset grid_node_slots(const struct lane *lane, const struct slotset *slots);

/* The reverse, for one slot. False if the lane does not see that GPU. */
bool grid_lane_slot(const struct lane *lane, unsigned node_slot, unsigned *slot);

struct grid_row {
    size_t track;
    int device; /* the socket or GPU; -1 for a node metric */
    uint16_t slot;
};

/* By enum aggregate: the mean weighted by time, and the extreme samples. NaN where there is no data. */
struct grid_cell {
    float value[AGGREGATE_COUNT];
};

/* A time span cut into equal columns. */
struct grid_window {
    int64_t from_ms, to_ms; /* Unix time */
    size_t columns;         /* at least 1 */
};

/* `lane` points into the job's lanes. NULL if it is in no track, or outside the window. */
const struct track_place *grid_tracks_find(const struct grid_tracks *tracks, struct lane *const *lane,
                                           struct grid_window window);

/* How many values were left out, and the first of them. */
struct grid_omission {
    uint64_t count;
    double value;
    size_t row;
    int64_t time_ms;
};

struct grid {
    const struct grid_tracks *tracks;
    struct measure measure;
    struct grid_row *rows; /* by track, then device */
    size_t row_count;      /* 0 if the job has no such values, or no such devices */
    unsigned hidden; /* a bit for each device that has no rows: its values are all zero, and it is no GPU with
                        power */

    /* What is binned. grid_open chooses all rows; change them to zoom. */
    size_t first_row, end_row, most_bands;
    bool keeps_weights;

    /* Set by the pass. A band is one row, or several neighbours where there are more than most_bands. */
    struct grid_window window;
    size_t band_count;
    struct grid_cell *cells; /* band after band, window.columns each */
    float *weights;          /* with keeps_weights, how much time each of them covers, in any unit */
    struct grid_cell *strip; /* a cell for each column, over all the chosen rows */
    struct grid_cell total;  /* over the whole window */
    uint64_t sample_count;
    struct grid_omission impossible; /* what the pass took out */
    float outlier_limit; /* larger values are rare and far beyond the others, but count in every figure */
};

/* Lists the rows. A socket or GPU that a node lacks has none. */
void grid_open(struct grid *grid, const struct grid_tracks *tracks, const struct measure *measure,
               size_t most_bands);
void grid_close(struct grid *grid);

bool grid_has_rows(const struct grid_tracks *tracks, const struct measure *measure);

/* The first row of a node, or of the next that has any. */
size_t grid_node_start(const struct grid *grid, size_t node_index);

/* The first row of a band; band_count gives end_row. */
size_t grid_band_start(const struct grid *grid, size_t band);

/* The band of a row from first_row up to end_row. */
size_t grid_row_band(const struct grid *grid, size_t row);

/* "cn01", "cn01 GPU 2" or "cn01 socket 0", for free(). */
NEVER_NULL char *grid_row_label(const struct grid *grid, size_t row);

/* Finds the rows from *first up to *end that show a lane, and a GPU unless that is -1. False if none do. */
bool grid_find_rows(const struct grid *grid, const struct lane *lane, int gpu, size_t *first, size_t *end);

/* Whether a cell holds a value beyond outlier_limit. Show it as such, and keep it out of the colour scale. */
static inline bool grid_is_outlier(const struct grid *grid, struct grid_cell cell)
{
    return cell.value[AGGREGATE_MAX] > grid->outlier_limit ||
           cell.value[AGGREGATE_MIN] < -grid->outlier_limit;
}

/* Widens *min and *max, which start as NaN, to hold one aggregate of those cells that hold no outlier. */
void grid_extend_range(const struct grid *grid, enum aggregate aggregate, double *min, double *max);

enum { GRID_MAX_OVERVIEW = 8 };

/* The metrics that matter for a job, power first. Returns their number, which is 0 if all values are. */
size_t grid_choose_metrics(const struct job *job, const struct metric *metrics[GRID_MAX_OVERVIEW]);

#endif

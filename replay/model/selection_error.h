/* The error message for a selection that matches no records. For view.c. */
#ifndef EARVIZ_SELECTION_ERROR_H
#define EARVIZ_SELECTION_ERROR_H

#include "replay/model/dataset.h"

/* How many lanes matched the step, then also the node, then also the application; and when those last ran. */
struct selection_counts {
    size_t of_step, of_node, of_app;
    int64_t start_ms, end_ms;
};

/* Names the first part of the selection that nothing matched, and what the dataset has instead. */
void selection_error_explain(const struct selection_counts *counts, const struct dataset *dataset,
                             const struct selection *selection, struct error *error);

#endif

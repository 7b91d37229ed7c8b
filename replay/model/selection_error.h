/* Why a selection left nothing, and what there is instead. For view.c. */
#ifndef EARVIZ_SELECTION_ERROR_H
#define EARVIZ_SELECTION_ERROR_H

#include "replay/model/dataset.h"

/* How many lanes each test of the selection let through, and the span of those that reached the window. */
struct selection_counts {
    size_t of_step, of_node, of_app;
    int64_t start_ms, end_ms;
};

void selection_error_explain(const struct selection_counts *counts, const struct dataset *dataset,
                             const struct selection *selection, struct error *error);

#endif

/* A comparison as one HTML page; web/compare/ shows it. */
#ifndef EARVIZ_SETTINGS_PAGE_H
#define EARVIZ_SETTINGS_PAGE_H

#include "replay/analysis/compare/advice.h"
#include "replay/output/plot/plot_figure.h"

/* The page has the title and the advice as text, so the figure should be without them. */
MUST_CHECK bool settings_page_write(const struct run_comparison *comparison, const struct advice *advice,
                                    struct plot_figure *figure, const char *title, FILE *stream,
                                    struct error *error);

#endif

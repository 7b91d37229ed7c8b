/*
 * Ready-made views. Each config/views/NAME.view lists windows in JSON, and the *.in files beside it hold
 * Paraver's syntax with {{fields}} to fill in. A window's "show" is the name of an event type, or
 * "application" for what the application of a merged trace did; its other keys override fields. No text of
 * the user's goes into one.
 */
#ifndef EARVIZ_PARAVER_VIEWS_H
#define EARVIZ_PARAVER_VIEWS_H

#include "replay/base/asset.h"
#include "replay/output/paraver/paraver_types.h"

/*
 * Appends a view's text, with the windows whose types are shown, and returns "NAME.cfg" for free(). NULL if
 * the asset is no view, or none of its windows is left.
 */
char *paraver_view_make(const struct asset *asset, const struct paraver_objects *objects,
                        const struct paraver_types *types, struct buffer *text);

#endif

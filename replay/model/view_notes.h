/* What the user must be told about the jobs of a view, whatever the output. */
#ifndef EARVIZ_VIEW_NOTES_H
#define EARVIZ_VIEW_NOTES_H

#include "replay/model/view.h"

/*
 * Warns of samples from a wrong clock and of nodes that were asked for in vain, and notes an id that several
 * jobs had or that is also an array's.
 */
void view_notes_report(const struct view *view, const struct selection *selection, struct reporter *reporter);

/* Where all of a view's several jobs have one id: appends which they are and how to choose one. */
bool view_notes_explain_recycled(const struct view *view, struct buffer *text);

#endif

/* Where the plug-in has recorded this user's jobs under EARVIZ_SITE_PREFIX. */
#ifndef EARVIZ_SITE_PLACES_H
#define EARVIZ_SITE_PLACES_H

#include "replay/base/reporter.h"
#include "replay/base/text.h"

/* Appends the prefix of each month that has files. One in another user's hands is left out, with a warning.
 */
void site_places_list(struct texts *prefixes, struct reporter *reporter);

#endif

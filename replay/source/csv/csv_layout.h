/* What the fields of a row mean: from a header, or from the widths of EAR's releases. */
#ifndef EARVIZ_CSV_LAYOUT_H
#define EARVIZ_CSV_LAYOUT_H

#include "common/error.h"
#include "replay/base/text.h"
#include "replay/source/csv/csv_columns.h"
#include "replay/source/csv/csv_fields.h"

/* The layouts that rows can have, the likeliest first. All zero bytes are an empty list. */
struct csv_layouts {
    ARRAY(struct csv_layout *) list;
    struct texts names;
};

enum csv_header_status {
    HEADER_READ,
    HEADER_NONE,
    HEADER_OTHER,  /* of one of EAR's other tables */
    HEADER_BROKEN, /* of loops or applications, but unusable */
};

/* Adds the layout of a header, and those of the short rows that EAR writes under it. `why` is for the last
 * two. */
enum csv_header_status csv_layouts_from_header(struct csv_layouts *layouts, const struct csv_fields *fields,
                                               struct error *why);

/* Adds the layouts of all files that EAR writes without a header, or under that of another release. */
void csv_layouts_of_releases(struct csv_layouts *layouts);

void csv_layouts_destroy(struct csv_layouts *layouts);

/* Whether EAR itself writes rows of a layout under this header. */
bool csv_layout_is_known_mismatch(const struct csv_layout *header, const struct csv_layout *rows);

#endif

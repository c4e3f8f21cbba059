/* The first step of a layout: which differences make results rivals, and which make them cases. */
#ifndef REPORTS_LAYOUT_FIELDS_H
#define REPORTS_LAYOUT_FIELDS_H

#include "reports/layout.h"

/* Sets `series_fields`, `case_fields` and `settings`, so that no two records agree in all of the
 * first two. Records that would are numbered. */
void layout_choose_fields(struct layout *layout);

#endif

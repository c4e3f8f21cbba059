/* Headings are parts with ", " between them, as in "allreduce, 8 ranks, local". Where several stand
 * together, what they have in common is said once. */
#ifndef REPORTS_HEADINGS_H
#define REPORTS_HEADINGS_H

#include "common/pool.h"

/* Takes the parts that all of them have out of each, and returns those as a heading. Of several
 * headings none is left empty. */
const char *headings_take_shared(struct pool *pool, struct texts headings);

#endif

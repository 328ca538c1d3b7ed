/* What the faults may have done within a stretch of time. Every doubt counts as harm: a slow link
 * as a cut one, and a fault on one process as one on its node. */
#pragma once

#include "checker/evidence.h"

/* Whether it was in force at some time within the span, whose ends do not count. */
gboolean harm_overlaps(const TimedFault *fault, Span span);

/* To the node's instance or its HA agent. */
gboolean harm_to_node(const Evidence *run, const char *node, Span span);

gboolean harm_to_link(const Evidence *run, const char *a, const char *b, Span span);

/* The one question that a slow or lossy link does not satisfy. */
gboolean harm_cut_link(const Evidence *run, const char *a, const char *b, Span span);

/* Whether the node may have lacked a majority of the control store, if there is one. */
gboolean harm_to_store(const Evidence *run, const char *node, Span span);

/* How many of the other database nodes it may have been unable to reach. */
guint harm_to_peers(const Evidence *run, const char *node, Span span);

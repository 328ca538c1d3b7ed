/* Small graphs whose points stand on an ellipse: the cluster, and cycles of transactions. */
#pragma once

#include <glib.h>

typedef struct {
    double x, y;
} Point;

enum { RING_WIDTH = 340, RING_HEIGHT = 250, RING_BOX_WIDTH = 84, RING_BOX_HEIGHT = 38 };

/* Opens the <svg>. */
void ring_begin(GString *page, const char *description);

/* Clockwise from the upper left. */
Point ring_point(guint index, guint count);

/* A line between two boxes, bowed to its left by `bow`, with an arrowhead if asked. Gives its
 * middle. */
Point ring_edge(GString *page, const char *style, Point from, Point to, double bow, gboolean arrow);

void ring_box(GString *page, const char *style, Point at, const char *name, const char *note);

/* The timeline's drawing: rows from top to bottom, on one clock from left to right. */
#pragma once

#include "report/run/sheet.h"

enum { PLOT_LEFT = 112, PLOT_WIDTH = SLICES, PLOT_RIGHT = PLOT_LEFT + PLOT_WIDTH, BAR_HEIGHT = 20 };

typedef struct {
    const Sheet *sheet;
    GString *svg;
    int y;       /* the top of the next row */
    guint drawn; /* a bit for each CallKind that the legend must explain */
} Plot;

double plot_x(const Plot *plot, Micros time);

/* A bar on the current row. It shows `label`, or else `brief`, if that fits; `label` is also its
 * tooltip. */
void plot_bar(const Plot *plot, const char *style, Span span, const char *label, const char *brief);

void plot_period(const Plot *plot, Period period, const char *style, const char *what);

/* A line along the whole row, for bars of the bad times to cover. */
void plot_served(const Plot *plot, const char *meaning);

/* The current row's name, in the left margin. */
void plot_title(const Plot *plot, const char *title, const char *subtitle);

void plot_lane(Plot *plot, const ActivityLane *lane);
void plot_throughput(Plot *plot);
void plot_latency(Plot *plot);

/* A small symbol, centred on a point. */
void plot_symbol(GString *svg, CallKind kind, double x, double y);

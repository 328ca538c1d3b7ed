/* What was wrong with each read, for the counts and for the drawing. */
#pragma once

#include "checker/evidence.h"

typedef struct {
    gboolean saw_erased; /* a row that the final state has not */
    gboolean backwards;  /* less of some writer than its client's previous read */
    gboolean holed;      /* it lacks an acked row below a writer's highest */
    Micros staleness;    /* since the oldest lasting ack that it missed; 0 if it missed none */
} ReadFlaws;

typedef void (*ReadVisit)(const Read *read, const ReadFlaws *flaws, gpointer data);

void reads_visit(const Evidence *run, ReadVisit visit, gpointer data);

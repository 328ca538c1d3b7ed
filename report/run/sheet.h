/* One run's page while it is written. Each section is a file, and adds nothing if it has nothing to
 * show. */
#pragma once

#include "report/page.h"
#include "report/run/activity.h"
#include "report/run/facts.h"
#include "report/run/logs.h"

typedef struct {
    GString *page;
    const Verdict *verdict;
    const Evidence *run;
    const Activity *activity;
    GArray *logs; /* LogLine */
    guint logs_total;
} Sheet;

/* The whole page. */
char *sheet_render(const Evidence *run, const Verdict *verdict);

void sheet_timeline(const Sheet *sheet);
void sheet_topology(const Sheet *sheet);
void sheet_evidence(const Sheet *sheet);
void sheet_anomalies(const Sheet *sheet);
void sheet_setup(const Sheet *sheet);

/* Adds text, cut to a length that keeps the page small whatever a run directory holds. */
void sheet_text(const Sheet *sheet, const char *text);

/* Its text, after its number if the run has several. */
char *sheet_fault_name(const Sheet *sheet, const TimedFault *fault);

/* Seconds from the first fault. */
double sheet_offset(const Sheet *sheet, Micros time);

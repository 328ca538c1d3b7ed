/* The loads beside the ledger, in words and on the timeline. */
#pragma once

#include "report/run/plot.h"

/* Each appends its text, or nothing, and gives its tone. */
Tone say_loads(GString *text, const Verdict *verdict);
Tone say_changes(GString *text, const Verdict *verdict);

void plot_loads(Plot *plot);

/* Whether a difference between two sets of runs is more than luck. */
#pragma once

#include "report/matrix_model.h"

/* Whether it happened every time where it never did, or more often by Fisher's exact test. */
gboolean rate_is_higher(Rate now, Rate before);

/* Whether every run is beyond the other's worst, and the median well beyond the other's. */
gboolean spread_is_higher(const Spread *now, const Spread *before, MeasureId id);

#include "report/significance.h"

#include <math.h>

/* Below this chance, a higher rate is not put down to luck. */
#define SIGNIFICANT 0.05

static double log_choose(gint64 n, gint64 k) {
    return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

/* One-sided: the chance of `now` or more, if both had the same rate. */
static double chance(Rate now, Rate before) {
    gint64 both = now.runs + before.runs;
    double sum = 0;
    for (gint64 k = now.runs; k <= MIN(both, now.of); k++)
        sum += exp(log_choose(now.of, k) + log_choose(before.of, both - k) -
                   log_choose(now.of + before.of, both));
    return sum;
}

gboolean rate_is_higher(Rate now, Rate before) {
    return rate_rose(now, before) &&
           ((before.runs == 0 && now.runs == now.of) || chance(now, before) < SIGNIFICANT);
}

/* The margins cover the fault's phase in a 10 s loop. */
gboolean spread_is_higher(const Spread *now, const Spread *before, MeasureId id) {
    double beyond = id == MEASURE_LOST_ACKS ? before->median * 2 + 50 : before->median * 1.25 + 5;
    return now->n && before->n && now->min > before->max && now->median > beyond;
}

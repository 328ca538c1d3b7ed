#include "lab/explore/openers.h"

/* New features for each second of the run. */
static double gain_of(const json_t *opener, const json_t *covered) {
    json_t *covers = json_at(opener, "covers");
    double gain = 0;
    for (void *at = json_object_iter(covers); at; at = json_object_iter_next(covers, at))
        gain += !json_object_get(covered, json_object_iter_key(at));
    return gain / MAX(json_number_value(json_at(opener, "seconds")), 1);
}

/* Of equals, the older. NULL once none adds anything. */
static json_t *best_of(const json_t *candidates, const json_t *covered) {
    json_t *best = NULL;
    double most = 0;
    for (size_t i = 0; i < json_array_size(candidates); i++) {
        double gain = gain_of(json_array_get(candidates, i), covered);
        best = gain > most ? json_array_get(candidates, i) : best;
        most = MAX(most, gain);
    }
    return best;
}

void openers_offer(json_t *openers, json_t *schedule, json_t *covers, double seconds) {
    g_autoptr(json_t) candidates = json_copy(openers), covered = json_object();
    json_array_append_new(candidates, json_pack("{sO sO sf}", "steps", schedule, "covers", covers,
                                                "seconds", seconds));
    json_array_clear(openers);
    for (json_t *best = NULL;
         json_array_size(openers) < MOST_OPENERS && (best = best_of(candidates, covered));) {
        json_array_append(openers, best);
        json_object_update(covered, json_at(best, "covers"));
    }
}

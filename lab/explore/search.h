/* Decides which schedule to run next, from the reports so far. It runs nothing and reads no clock.
 */
#pragma once

#include "lab/explore/finding.h"
#include "lab/explore/vocabulary.h"

typedef struct Search Search;

/* `repeat` runs measure each finding's rate. */
Search *search_new(Vocabulary *vocabulary, guint32 seed, int repeat, double budget_s);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* Violations of `invariant` are no findings in schedules that include the faults of `schedule`. An
 * empty one accepts them all. */
void search_accept(Search *search, const char *invariant, json_t *schedule);

/* FALSE once the budget is spent. */
gboolean search_next(Search *search, double now_s, Errand *errand);

/* Returns whether the run went through a new sequence of roles and timelines. */
gboolean search_observe(Search *search, double now_s, const Errand *errand, const json_t *report);

/* Every failure that is neither accepted nor explained by a shrunk one, oldest first. */
const GPtrArray *search_findings(const Search *search);

/* Counts of runs by verdict, of sequences, and of violations and accepted ones by invariant. */
json_t *search_totals(const Search *search);

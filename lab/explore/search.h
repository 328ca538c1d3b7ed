/* Decides which schedule to run next, from the verdicts so far. It runs nothing and reads no clock.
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
void search_accept(Search *search, InvariantId invariant, json_t *schedule);

/* FALSE once the budget is spent. */
gboolean search_next(Search *search, double now_s, SearchJob *job);

/* A run in real time that a finding waits for. These go on after the budget is spent. */
gboolean search_next_confirmation(Search *search, double now_s, SearchJob *job);

/* Returns whether the run went through a new sequence of roles and timelines. */
gboolean search_observe(Search *search, double now_s, const SearchJob *job, const Verdict *verdict);

/* Counts a run that violated, during a stall, what is not accepted. Any other run is passed over.
 */
void search_note_stall(Search *search, const SearchJob *job, const Verdict *verdict);

/* Every failure that is neither accepted nor explained by a settled one, oldest first. */
const GPtrArray *search_findings(const Search *search);

const SearchTotals *search_totals(const Search *search);

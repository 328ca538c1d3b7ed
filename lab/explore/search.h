/* Decides which schedule to run next, from the verdicts so far. It runs nothing and reads no clock.
 */
#pragma once

#include "lab/explore/corpus.h"
#include "lab/explore/finding.h"
#include "lab/explore/vocabulary.h"

typedef struct Search Search;

typedef struct {
    Vocabulary *vocabulary;
    SearchCorpus *corpus;
    guint32 seed;
    int repeat; /* how many runs measure each finding's rate */
    double budget_s;
    gboolean compares; /* a failure that the other side has too is no finding */
    gboolean unguided; /* the corpus is added to, and never drawn from */
} SearchSpec;

Search *search_new(SearchSpec spec);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* The symptom is no finding in schedules that include the faults of `schedule`. An empty one
 * accepts it in all. */
void search_accept(Search *search, Symptom symptom, json_t *schedule);

/* Once the budget is spent, there are only the comparisons that findings wait for. */
gboolean search_next(Search *search, double now_s, SearchJob *job);

/* A run in real time that a finding waits for. These go on after the budget is spent. */
gboolean search_next_confirmation(Search *search, double now_s, SearchJob *job);

/* Returns what the run was first to cover. */
CoverageCounts search_observe(Search *search, double now_s, const SearchJob *job,
                              const Verdict *verdict, const Coverage *coverage);

/* Counts a run that violated, during a stall, what is not accepted. Any other run is passed over.
 */
void search_note_stall(Search *search, const SearchJob *job, const Verdict *verdict);

/* Every failure that is neither accepted nor explained by a settled one, oldest first. */
const GPtrArray *search_findings(const Search *search);

const SearchTotals *search_totals(const Search *search);

/* All that runs have covered, and the schedules that were first to: the ones worth varying. */
#pragma once

#include "lab/explore/coverage.h"
#include "report/explore.h"

typedef struct SearchCorpus SearchCorpus;

SearchCorpus *search_corpus_new(void);
void search_corpus_free(SearchCorpus *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchCorpus, search_corpus_free)

/* Takes up what an earlier search saved, if the file exists. Schedules that are not `usable` here
 * stay in the file, and are never picked. */
typedef gboolean (*CorpusUsable)(const json_t *schedule, gpointer data);
gboolean search_corpus_load(SearchCorpus *corpus, const char *path, CorpusUsable usable,
                            gpointer data, GError **error);
gboolean search_corpus_save(const SearchCorpus *corpus, const char *path, GError **error);

/* Returns what is new in a run. `sequence` is its verdict's: "n1 primary t1", "n1 down", ... What
 * its nodes are called makes no difference. */
CoverageCounts search_corpus_add(SearchCorpus *corpus, json_t *schedule,
                                 const char *const *sequence, const Coverage *coverage);

CoverageCounts search_corpus_counts(const SearchCorpus *corpus);

/* How many schedules can be picked. */
guint search_corpus_size(const SearchCorpus *corpus);

/* A new array of the schedules to begin with; see openers.h. */
json_t *search_corpus_openers(const SearchCorpus *corpus, CorpusUsable usable, gpointer data);

/* A schedule to vary, and its cues, both borrowed; NULL if there is none. The rarer what it was
 * first to cover has stayed, and the less it has been picked, the likelier. */
const json_t *search_corpus_pick(SearchCorpus *corpus, GRand *rand, const json_t **cues);

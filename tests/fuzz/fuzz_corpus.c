/* The corpus of an earlier `explore`, and what is made of the schedules in it. */
#include "lab/explore/corpus.h"
#include "lab/explore/schedule.h"
#include "lab/explore/vocabulary.h"
#include "tests/fuzz/input.h"

static gboolean allow(const json_t *schedule G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED) {
    return TRUE;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const char *faults = "faults: [{kill: {node: primary}}, {partition: {isolate: primary}}]\n"
                         "moments: [[{wait: 1s}]]\nendings: [[{wait: horizon}]]";
    g_autoptr(Yaml) file = yaml_parse("faults.yaml", faults, strlen(faults), NULL);
    g_autoptr(Vocabulary) vocabulary = vocabulary_new(file, allow, NULL, NULL);
    g_autoptr(SearchCorpus) corpus = search_corpus_new();
    if (!search_corpus_load(corpus, input_file(data, size), vocabulary_covers, vocabulary, NULL))
        return 0;
    g_autoptr(GRand) rand = g_rand_new_with_seed(size);
    search_corpus_counts(corpus);
    json_decref(search_corpus_openers(corpus, vocabulary_covers, vocabulary));
    const json_t *cues = NULL;
    const json_t *picked = search_corpus_pick(corpus, rand, &cues);
    g_autoptr(json_t) varied = picked ? vocabulary_vary(vocabulary, picked, cues, rand) : NULL;
    if (varied)
        g_free(schedule_text(varied, "; "));
    return 0;
}

#include "lab/explore/corpus.h"

#include "common/error.h"
#include "lab/explore/openers.h"

enum { CORPUS_FORMAT = 1, MOST_ENTRIES = 1000, DIGEST_LENGTH = 12 };

/* The first letter of a feature. Races make many orders, so each counts for less. */
enum { MESSAGE = 'm', ORDER_OF_TWO = 'o', SEQUENCE = 's' };
#define WEIGHT_OF_ORDER 0.2

struct SearchCorpus {
    json_t *runs; /* by feature: how many have covered it */
    json_t
        *entries; /* each has `steps`, `cues`, `picks`, and the features that it was `first` to */
    json_t *unusable;
    json_t *openers;
};

SearchCorpus *search_corpus_new(void) {
    SearchCorpus *corpus = g_new(SearchCorpus, 1);
    *corpus = (SearchCorpus){json_object(), json_array(), json_array(), json_array()};
    return corpus;
}

void search_corpus_free(SearchCorpus *corpus) {
    json_decref(corpus->runs);
    json_decref(corpus->entries);
    json_decref(corpus->unusable);
    json_decref(corpus->openers);
    g_free(corpus);
}

gboolean search_corpus_load(SearchCorpus *corpus, const char *path, CorpusUsable usable,
                            gpointer data, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(json_t) file = json_read_file(path, error);
    if (file && (json_integer_value(json_at(file, "corpus")) != CORPUS_FORMAT ||
                 json_object_update(corpus->runs, json_at(file, "runs")) != 0))
        error_set(error, ERROR_INPUT, "%s is no corpus of this release", path);
    else if (file) {
        const json_t *entries = json_at(file, "entries");
        for (size_t i = 0; i < MIN(json_array_size(entries), MOST_ENTRIES); i++) {
            json_t *entry = json_array_get(entries, i);
            json_array_append(
                usable(json_at(entry, "steps"), data) ? corpus->entries : corpus->unusable, entry);
        }
        const json_t *openers = json_at(file, "openers");
        for (size_t i = 0; i < MIN(json_array_size(openers), MOST_OPENERS); i++)
            json_array_append(corpus->openers, json_array_get(openers, i));
        return TRUE;
    }
    return error_hint(error, "remove it, or name another file with --corpus");
}

gboolean search_corpus_save(const SearchCorpus *corpus, const char *path, GError **error) {
    json_t *entries = json_copy(corpus->entries);
    json_array_extend(entries, corpus->unusable);
    g_autoptr(json_t) file =
        json_pack("{si sO so sO}", "corpus", CORPUS_FORMAT, "runs", corpus->runs, "entries",
                  entries, "openers", corpus->openers);
    return json_write_file(path, file, error);
}

/* Numbers the nodes in the order in which they appear: which standby wins a race is no news. */
static char *anonymous(const char *const *sequence) {
    g_autoptr(json_t) numbers = json_object();
    GString *text = g_string_new(NULL);
    for (const char *const *change = sequence; *change; change++) {
        size_t length = strcspn(*change, " ");
        if (!json_object_getn(numbers, *change, length))
            json_object_setn_new(numbers, *change, length, json_integer(json_object_size(numbers)));
        g_string_append_printf(text, "%d%s\n",
                               (int)json_integer_value(json_object_getn(numbers, *change, length)),
                               *change + length);
    }
    return g_string_free(text, FALSE);
}

static char *feature_of(char kind, const char *text) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
    return g_strdup_printf("%c%.*s", kind, DIGEST_LENGTH, digest);
}

static void offer_opener(SearchCorpus *corpus, json_t *schedule, const Coverage *coverage) {
    json_t *messages = coverage->messages;
    g_autoptr(json_t) covers = json_object();
    for (void *at = json_object_iter(messages); at; at = json_object_iter_next(messages, at)) {
        g_autofree char *feature = feature_of(MESSAGE, json_object_iter_key(at));
        json_object_set_new(covers, feature, json_true());
    }
    openers_offer(corpus->openers, schedule, covers, coverage->seconds);
}

/* Returns 1, and adds the feature to `first`, if no run had covered it. */
static int cover(SearchCorpus *corpus, char kind, const char *text, json_t *first) {
    g_autofree char *feature = feature_of(kind, text);
    json_int_t runs = json_integer_value(json_object_get(corpus->runs, feature));
    json_object_set_new(corpus->runs, feature, json_integer(CLAMP(runs, 0, G_MAXINT) + 1));
    if (!runs)
        json_array_append_new(first, json_string(feature));
    return !runs;
}

static int cover_all(SearchCorpus *corpus, char kind, json_t *set, json_t *first) {
    int count = 0;
    for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
        count += cover(corpus, kind, json_object_iter_key(at), first);
    return count;
}

static double weight_of(const SearchCorpus *corpus, const json_t *entry) {
    const json_t *first = json_at(entry, "first");
    double weight = 0;
    for (size_t i = 0; i < json_array_size(first); i++) {
        const char *feature = json_string_value(json_array_get(first, i)) ?: "";
        double runs = MAX(json_number_value(json_object_get(corpus->runs, feature)), 1);
        weight += (*feature == ORDER_OF_TWO ? WEIGHT_OF_ORDER : 1) / (runs * runs);
    }
    return weight / (1 + MAX(json_number_value(json_at(entry, "picks")), 0));
}

static void drop_lightest(SearchCorpus *corpus) {
    size_t lightest = 0;
    double least = G_MAXDOUBLE;
    for (size_t i = 0; i < json_array_size(corpus->entries); i++) {
        double weight = weight_of(corpus, json_array_get(corpus->entries, i));
        lightest = weight < least ? i : lightest;
        least = MIN(least, weight);
    }
    json_array_remove(corpus->entries, lightest);
}

CoverageCounts search_corpus_add(SearchCorpus *corpus, json_t *schedule,
                                 const char *const *sequence, const Coverage *coverage) {
    g_autoptr(json_t) first = json_array();
    g_autofree char *roles = anonymous(sequence);
    CoverageCounts news = {.messages = cover_all(corpus, MESSAGE, coverage->messages, first)};
    news.orders = cover_all(corpus, ORDER_OF_TWO, coverage->orders, first);
    news.sequences = cover(corpus, SEQUENCE, roles, first);
    if (json_array_size(first))
        json_array_append_new(corpus->entries, json_pack("{sO sO* sO}", "steps", schedule, "cues",
                                                         coverage->cues, "first", first));
    if (json_array_size(corpus->entries) > MOST_ENTRIES)
        drop_lightest(corpus);
    offer_opener(corpus, schedule, coverage);
    return news;
}

CoverageCounts search_corpus_counts(const SearchCorpus *corpus) {
    CoverageCounts counts = {0};
    for (void *at = json_object_iter(corpus->runs); at;
         at = json_object_iter_next(corpus->runs, at)) {
        char kind = *json_object_iter_key(at);
        counts.messages += kind == MESSAGE;
        counts.orders += kind == ORDER_OF_TWO;
        counts.sequences += kind == SEQUENCE;
    }
    return counts;
}

guint search_corpus_size(const SearchCorpus *corpus) {
    return json_array_size(corpus->entries);
}

json_t *search_corpus_openers(const SearchCorpus *corpus, CorpusUsable usable, gpointer data) {
    json_t *schedules = json_array();
    for (size_t i = 0; i < json_array_size(corpus->openers); i++) {
        json_t *steps = json_at(json_array_get(corpus->openers, i), "steps");
        if (usable(steps, data))
            json_array_append(schedules, steps);
    }
    return schedules;
}

const json_t *search_corpus_pick(SearchCorpus *corpus, GRand *rand, const json_t **cues) {
    json_t *picked = NULL;
    double total = 0;
    for (size_t i = 0; i < json_array_size(corpus->entries); i++) {
        json_t *entry = json_array_get(corpus->entries, i);
        double weight = weight_of(corpus, entry);
        total += weight;
        if (g_rand_double(rand) * total <= weight)
            picked = entry;
    }
    if (picked)
        json_put(picked, "picks", json_real(json_number_value(json_at(picked, "picks")) + 1));
    *cues = json_at(picked, "cues");
    return json_at(picked, "steps");
}

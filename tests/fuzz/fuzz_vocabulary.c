/* The faults file of `explore`, and the schedules that are drawn from it. */
#include "lab/explore/vocabulary.h"

static gboolean allow(const json_t *schedule G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED) {
    return TRUE;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(Yaml) file = yaml_parse("fuzz.yaml", (const char *)data, size, NULL);
    g_autoptr(Vocabulary) vocabulary = file ? vocabulary_new(file, allow, NULL, NULL) : NULL;
    if (!vocabulary)
        return 0;
    g_autoptr(GRand) rand = g_rand_new_with_seed(size);
    g_autoptr(json_t) schedule = vocabulary_draw(vocabulary, rand);
    json_decref(vocabulary_vary(vocabulary, schedule, NULL, rand));
    return 0;
}

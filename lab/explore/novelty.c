#include "lab/explore/novelty.h"

typedef struct {
    char *sequence;
    json_t *schedule; /* the shortest that reached it */
    int uses;
} Entry;

struct Novelty {
    GArray *entries;
};

static void entry_clear(gpointer data) {
    Entry *entry = data;
    g_free(entry->sequence);
    json_decref(entry->schedule);
}

Novelty *novelty_new(void) {
    Novelty *novelty = g_new(Novelty, 1);
    novelty->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(novelty->entries, entry_clear);
    return novelty;
}

void novelty_free(Novelty *novelty) {
    g_array_unref(novelty->entries);
    g_free(novelty);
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

gboolean novelty_add(Novelty *novelty, json_t *schedule, const char *const *sequence) {
    g_autofree char *text = anonymous(sequence);
    for (guint i = 0; i < novelty->entries->len; i++) {
        Entry *entry = &g_array_index(novelty->entries, Entry, i);
        if (!g_str_equal(entry->sequence, text))
            continue;
        entry->uses++;
        if (json_array_size(schedule) < json_array_size(entry->schedule)) {
            json_decref(entry->schedule);
            entry->schedule = json_incref(schedule);
        }
        return FALSE;
    }
    Entry entry = {g_steal_pointer(&text), json_incref(schedule), 1};
    g_array_append_val(novelty->entries, entry);
    return TRUE;
}

const json_t *novelty_pick(Novelty *novelty, GRand *rand) {
    Entry *picked = NULL;
    double total = 0;
    for (guint i = 0; i < novelty->entries->len; i++) {
        Entry *entry = &g_array_index(novelty->entries, Entry, i);
        double weight = 1.0 / entry->uses;
        total += weight;
        if (g_rand_double(rand) * total <= weight)
            picked = entry;
    }
    if (picked)
        picked->uses++;
    return picked ? picked->schedule : NULL;
}

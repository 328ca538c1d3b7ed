#include "kind/run_queue.h"

#include "common/file.h"
#include "common/starvation.h"

typedef struct {
    Micros ran, waited;
} Thread;

static void read_process(GHashTable *threads, const char *proc, const char *pid) {
    g_autofree char *folder = g_build_filename(proc, pid, "task", NULL);
    g_auto(GStrv) ids = file_list(folder);
    for (char **id = ids; *id; id++) {
        g_autofree char *path = g_build_filename(folder, *id, "schedstat", NULL);
        g_autofree char *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL))
            continue;
        char *rest = NULL;
        Thread *thread = g_new(Thread, 1);
        thread->ran = g_ascii_strtoll(text, &rest, 10) / 1000;
        thread->waited = g_ascii_strtoll(rest, NULL, 10) / 1000;
        g_hash_table_insert(threads, g_strdup(*id), thread);
    }
}

Micros run_queue_starved(RunQueue *queue, const char *proc) {
    g_autoptr(GHashTable) before = queue->threads;
    g_auto(GStrv) names = file_list(proc);
    queue->threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (char **name = names; *name; name++)
        if (g_ascii_isdigit(**name))
            read_process(queue->threads, proc, *name);
    Micros longest = 0;
    GHashTableIter each;
    gpointer id = NULL, value = NULL;
    for (g_hash_table_iter_init(&each, queue->threads);
         before && g_hash_table_iter_next(&each, &id, &value);) {
        static const Thread unborn;
        const Thread *now = value, *was = g_hash_table_lookup(before, id) ?: &unborn;
        Micros ran = now->ran - was->ran, waited = now->waited - was->waited;
        if (ran >= 0 && 100 * ran <= STARVED_PERCENT * (ran + waited))
            longest = MAX(longest, waited);
    }
    return longest;
}

void run_queue_clear(RunQueue *queue) {
    g_clear_pointer(&queue->threads, g_hash_table_unref);
}

#include "history/recording.h"

#include <errno.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"

static gboolean holds_file(const char *dir, const char *name) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean check_directory(const char *dir, GError **error) {
    if (access(dir, R_OK | X_OK) != 0 && !g_file_test(dir, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, ERROR_INPUT, "cannot open %s: %s", dir, g_strerror(errno));
    } else if (!holds_file(dir, "history") && !holds_file(dir, "events.jsonl") &&
               !holds_file(dir, "run.json")) {
        error_set(error, ERROR_INPUT,
                  "%s is not a run directory: it has no history/, events.jsonl or run.json", dir);
    } else {
        return TRUE;
    }
    return error_hint(error, "give one run's directory, such as results/latest");
}

static gboolean list_instances(Recording *run, GError **error) {
    ARRAY_EACH(const NodeInfo, node, run->info.nodes) {
        if (!node->name || !text_is_name(node->name) ||
            (node->database && run->instances->len == MOST_INSTANCES))
            return error_set(
                error, ERROR_INPUT,
                "%s/run.json: 'nodes' must list at most %d databases, with plain names", run->dir,
                MOST_INSTANCES);
        if (node->database)
            ARRAY_ADD(DumpedNode, run->instances, .name = node->name);
    }
    return TRUE;
}

/* Only pglab numbers its records. */
static gboolean is_ours(const Recording *run) {
    for (guint i = 0; i < run->ledger->clients->len; i++)
        if (ledger_client(run->ledger, i)->numbered)
            return TRUE;
    return run->info.format > 0;
}

static const Dump *add_dump(Recording *run, GPtrArray *dumps, const char *name, gboolean torn) {
    Dump *dump = arena_take(run->arena, dump_new(run->dir, name, torn), (GDestroyNotify)dump_free);
    g_ptr_array_add(dumps, dump);
    return dump;
}

static gboolean read_dumps(Recording *run, gboolean ends_in_newline, GError **error) {
    g_autoptr(GPtrArray) dumps = g_ptr_array_new();
    run->final = add_dump(run, dumps, "final_ids.txt",
                          ends_in_newline || events_last(&run->events, EVENT_FINAL_DUMP_FAILED));
    ARRAY_EACH(DumpedNode, instance, run->instances) {
        g_autofree char *name = g_strdup_printf("final/%s.txt", instance->name);
        instance->dump = add_dump(run, dumps, name, TRUE);
    }
    if (run->info.archive)
        run->restored = add_dump(run, dumps, "final/archive.txt", TRUE);
    return dumps_read(dumps, run->ledger, error);
}

static void find_dump_events(Recording *run) {
    ARRAY_EACH(const Event, event, run->events.list) {
        if (event->kind != EVENT_DUMP && event->kind != EVENT_DUMP_FAILED)
            continue;
        ARRAY_EACH(DumpedNode, instance, run->instances) {
            if (g_strcmp0(event->node, instance->name) == 0)
                *(event->kind == EVENT_DUMP ? &instance->dumped : &instance->failed) = event;
        }
    }
}

gboolean recording_read(Recording *run, const char *run_dir, Arena *arena, GError **error) {
    *run = (Recording){.arena = arena,
                       .dir = arena_text(arena, run_dir),
                       .silent_files =
                           arena_take(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
                       .instances = arena_array(arena, sizeof(DumpedNode))};
    if (!check_directory(run_dir, error) || !run_info_read(&run->info, run_dir, arena, error) ||
        !events_read(&run->events, run_dir, arena, error) || !list_instances(run, error))
        return FALSE;
    run->ledger = arena_take(arena, ledger_read(run_dir, error), (GDestroyNotify)ledger_free);
    if (!run->ledger)
        return FALSE;
    gboolean ours = is_ours(run);
    if (!read_dumps(run, ours, error))
        return FALSE;
    if (!ours)
        recording_from_pg_ha_lab(run);
    else if (!run->info.timers.settle)
        recording_from_first_release(run);
    run->info_lost = ours && !run->info.format;
    find_dump_events(run);
    if (site_is_outside(run->info.site))
        recording_from_outside(run);
    return TRUE;
}

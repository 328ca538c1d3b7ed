#include "checker/ledger/evidence.h"

#include <errno.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"

enum { FORMAT = 1, MOST_INSTANCES = 64 };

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

static gboolean read_meta(Evidence *run, GError **error) {
    if (!holds_file(run->dir, "run.json"))
        return TRUE;
    g_autofree char *path = g_build_filename(run->dir, "run.json", NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", path);
    run->meta = json_read_file(path, error);
    if (!run->meta)
        return FALSE;
    json_int_t format = json_integer_value(json_at(run->meta, "format"));
    if (format == FORMAT)
        return TRUE;
    if (format < FORMAT)
        return error_set(error, ERROR_INPUT, "%s: 'format' must be %d", path, FORMAT);
    error_set(error, ERROR_INPUT, "%s: format %lld is newer than this pglab, which reads format %d",
              path, format, FORMAT);
    return error_hint(error, "use the release that made the run, or a later one");
}

static gboolean has_numbered_records(const Ledger *ledger) {
    for (guint i = 0; i < ledger->clients->len; i++)
        if (ledger_client(ledger, i)->numbered)
            return TRUE;
    return FALSE;
}

static Instance *find_instance(const Evidence *run, const char *name) {
    ARRAY_EACH(Instance, instance, run->instances) {
        if (strcmp(instance->name, name) == 0)
            return instance;
    }
    return NULL;
}

static gboolean list_instances(Evidence *run, GError **error) {
    size_t i;
    json_t *node;
    json_array_foreach (json_at(run->meta, "nodes"), i, node) {
        Instance instance = {.name = json_text_at(node, "name")};
        if (!json_is_true(json_at(node, "database")))
            continue;
        if (!instance.name || !text_is_name(instance.name) || run->instances->len == MOST_INSTANCES)
            return error_set(
                error, ERROR_INPUT,
                "%s/run.json: 'nodes' must list at most %d databases, with plain names", run->dir,
                MOST_INSTANCES);
        g_array_append_val(run->instances, instance);
    }
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        Instance *instance = find_instance(run, event_text(event, "node"));
        if (instance && event_is(event, "dump"))
            instance->dumped = event;
        if (instance && event_is(event, "dump_failed"))
            instance->failed = event;
    }
    return TRUE;
}

static void name_servers(Evidence *run) {
    const Names *servers = &run->ledger->servers;
    run->server_nodes = g_new0(const char *, servers->count + 1);
    size_t i;
    json_t *node;
    json_array_foreach (json_at(run->meta, "nodes"), i, node) {
        guint16 server = names_find_string(servers, json_text_at(node, "address"));
        if (server != NAME_NONE)
            run->server_nodes[server] = json_text_at(node, "name");
    }
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        guint16 server = names_find_string(servers, json_text_at(event->fields, "server"));
        if (server != NAME_NONE && *event_text(event, "node"))
            run->server_nodes[server] = event_text(event, "node");
    }
}

static const Fault *find_first_fault(const GArray *faults) {
    ARRAY_EACH(const Fault, fault, faults) {
        if (!fault->staging)
            return fault;
    }
    return faults->len ? &g_array_index(faults, Fault, 0) : NULL;
}

static void set_times(Evidence *run) {
    run->start = run->ledger->first;
    run->end = run->ledger->last;
    const GArray *events = run->events.list;
    if (!run->ledger->records && events->len) {
        run->start = g_array_index(events, RawEvent, 0).time;
        run->end = g_array_index(events, RawEvent, events->len - 1).time;
    }
    run->first_fault = find_first_fault(run->faults);
    run->origin = run->first_fault ? run->first_fault->applied : run->start;
    run->last_heal = run->first_fault ? run->origin : TIME_NEVER;
    ARRAY_EACH(const Fault, fault, run->faults) {
        run->last_heal = MAX(run->last_heal, fault->healed);
        if (fault < run->first_fault)
            continue;
        Micros end = fault->healed == TIME_NEVER ? MAX(run->end, fault->applied) : fault->healed;
        spans_add(&run->faulty, fault->applied, end);
    }
    spans_finish(&run->faulty);
}

static gboolean finished_waiting(const Evidence *run) {
    const Events *events = &run->events;
    if (!run->ours) /* pg-ha-lab collects only after its wait */
        return holds_file(run->dir, "final_ids.txt") || events_last(events, "collect_start") ||
               events_last(events, "final_dump_failed");
    const RawEvent *wait = events_last(events, "recovery_wait");
    if (!wait || (run->faults->len && wait->time < run->last_heal))
        return FALSE;
    if (json_is_true(json_at(wait->fields, "converged")))
        return TRUE;
    ARRAY_EACH(const RawEvent, event, events->list) {
        if (event->time <= wait->time && event_is(event, "harness_error"))
            return FALSE;
    }
    return TRUE;
}

static const RawEvent *final_dump_event(const Evidence *run) {
    const RawEvent *found = NULL;
    ARRAY_EACH(const RawEvent, event, run->events.list) {
        if (event_is(event, "dump") && json_is_true(json_at(event->fields, "final")))
            found = event;
    }
    return found;
}

static gboolean is_whole(const Dump *dump, const RawEvent *dumped) {
    json_t *rows = dumped ? json_at(dumped->fields, "rows") : NULL;
    return dump->present && !dump->damaged_line && json_is_integer(rows) &&
           (guint64)json_integer_value(rows) == dump->rows;
}

/* Whether a later primary than the one that was dumped is there, or may be. */
static gboolean may_be_deposed(const Evidence *run, const RawEvent *dumped) {
    json_int_t highest = 0;
    ARRAY_EACH(const Reign, reign, run->reigns) {
        highest = MAX(highest, reign->timeline);
    }
    ARRAY_EACH(const Instance, instance, run->instances) {
        const RawEvent *other = instance->dumped;
        json_int_t timeline = !other ? highest
                              : strcmp(event_text(other, "role"), "primary") == 0
                                  ? event_timeline(other)
                                  : 0;
        if (event_timeline(dumped) && timeline > event_timeline(dumped))
            return TRUE;
    }
    return FALSE;
}

static char *doubt_final_state(const Evidence *run, const RawEvent *dumped, const RawEvent *failed) {
    const Dump *final = run->final;
    if (failed) {
        const char *cause = event_text(failed, "err");
        return g_strconcat("the final dump failed", *cause ? ": " : "", cause, NULL);
    }
    if (!final->present)
        return g_strdup("the final state is missing: there is no final_ids.txt");
    if (final->damaged_line)
        return g_strdup_printf("the final state is damaged: final_ids.txt:%" G_GUINT64_FORMAT
                               " is not a row's id",
                               final->damaged_line);
    if (!run->ours)
        return final->rows ? NULL
                           : g_strdup("the final state is empty, and nothing shows that the dump "
                                      "succeeded");
    if (!dumped)
        return g_strdup("the final state is doubtful: no event says that its dump finished");
    if (!is_whole(final, dumped))
        return g_strdup_printf("the final state is doubtful: final_ids.txt has %" G_GUINT64_FORMAT
                               " rows, but %lld were dumped",
                               final->rows, json_integer_value(json_at(dumped->fields, "rows")));
    if (strcmp(event_text(dumped, "role"), "primary") != 0)
        return g_strdup("the final state is doubtful: it did not come from a primary");
    if (may_be_deposed(run, dumped))
        return g_strdup("the final state is doubtful: its primary may have been deposed");
    if (!run->waited)
        return g_strdup("the final state is doubtful: the wait for recovery did not finish");
    ARRAY_EACH(const Reign, reign, run->reigns) {
        if (reign->last_call > dumped->time)
            return g_strdup("the final state is doubtful: writes went on after it was dumped");
    }
    return NULL;
}

static gboolean read_dumps(Evidence *run, GError **error) {
    const RawEvent *dumped = final_dump_event(run);
    const RawEvent *failed = events_last(&run->events, "final_dump_failed");
    Dump *final = dump_new(run->dir, "final_ids.txt", failed || run->ours);
    g_ptr_array_add(run->dumps, final);
    run->final = final;
    ARRAY_EACH(Instance, instance, run->instances) {
        g_autofree char *name = g_strdup_printf("final/%s.txt", instance->name);
        Dump *dump = dump_new(run->dir, name, TRUE);
        g_ptr_array_add(run->dumps, dump);
        instance->dump = dump;
    }
    if (!dumps_read(run->dumps, run->ledger, error))
        return FALSE;
    ARRAY_EACH(Instance, instance, run->instances) {
        instance->dump_whole = is_whole(instance->dump, instance->dumped);
    }
    run->final_doubt = doubt_final_state(run, dumped, failed);
    return TRUE;
}

Evidence *evidence_load(const char *run_dir, GError **error) {
    g_autoptr(Evidence) run = g_new0(Evidence, 1);
    run->dir = g_strdup(run_dir);
    run->instances = g_array_new(FALSE, FALSE, sizeof(Instance));
    run->dumps = g_ptr_array_new_with_free_func((GDestroyNotify)dump_free);
    run->faulty = spans_new(0);
    if (!check_directory(run_dir, error) || !read_meta(run, error) ||
        !events_read(&run->events, run_dir, error) || !list_instances(run, error))
        return NULL;
    run->ledger = ledger_read(run_dir, error);
    if (!run->ledger)
        return NULL;
    run->ours = run->meta || has_numbered_records(run->ledger);
    run->faults = faults_from_events(&run->events);
    run->reigns = reigns_from_ledger(run->ledger);
    name_servers(run);
    set_times(run);
    run->waited = finished_waiting(run);
    return read_dumps(run, error) ? g_steal_pointer(&run) : NULL;
}

void evidence_free(Evidence *run) {
    g_free(run->dir);
    json_decref(run->meta);
    events_clear(&run->events);
    g_clear_pointer(&run->ledger, ledger_free);
    g_clear_pointer(&run->faults, g_array_unref);
    g_clear_pointer(&run->reigns, g_array_unref);
    g_array_unref(run->instances);
    g_ptr_array_unref(run->dumps);
    g_free(run->final_doubt);
    g_free(run->server_nodes);
    spans_clear(&run->faulty);
    g_free(run);
}

const char *evidence_server_name(const Evidence *run, guint16 server) {
    if (server == NAME_NONE)
        return "an unnamed server";
    return run->server_nodes[server] ? run->server_nodes[server]
                                     : run->ledger->servers.texts[server].text;
}

/* Converts one of pg-ha-lab's run directories. It records less than pglab does, and every allowance
 * for that is here: docs/verdicts.md lists them. */
#include "common/text.h"
#include "history/recording.h"

enum { LARGEST_GROUP = 64 };

/* It casts the address to text, which adds its mask. */
static char *without_mask(const char *server, gpointer unused G_GNUC_UNUSED) {
    size_t length = strlen(server);
    return g_strndup(server, length > 3 && g_str_has_suffix(server, "/32") ? length - 3 : length);
}

/* It calls every server error a failure, though these can follow a commit. */
static gboolean may_have_committed(const ClientError *error) {
    for (const char *const *sign =
             STRV("FATAL", "PANIC", "SQLSTATE 08", "SQLSTATE 57P", "SQLSTATE 53", "SQLSTATE 58",
                  "SQLSTATE XX", "SQLSTATE 40003");
         *sign; sign++)
        if (strstr(error->message, *sign))
            return TRUE;
    return FALSE;
}

static void convert_client(const Ledger *ledger, Client *client) {
    ARRAY_EACH(const Failure, failure, client->failures) {
        gssize number =
            failure->kind == RECORD_WRITE ? client_find_write(client, failure->seq) : -1;
        if (number < 0 || !may_have_committed(errors_at(&ledger->errors, failure->error)))
            continue;
        Write *write = &g_array_index(client->writes, Write, number - client->first_write);
        write->result = MAX(write->result, RESULT_INFO);
        write->attempts = MAX(write->attempts, 1);
    }
    /* Clients are named MODE-NODE. They are never stopped, and only `seq` shows a hole. */
    const char *dash = strchr(client->name, '-');
    if (!client->node)
        client->node = g_strdup(dash ? dash + 1 : client->name);
    const GArray *writes = client->writes;
    gboolean holed = writes->len && (!client->dense || g_array_index(writes, Write, 0).seq > 1);
    if (client->flaw != CLIENT_RESTARTED)
        client->flaw = holed ? CLIENT_HAS_HOLE : CLIENT_SOUND;
}

/* One side of a partition: names in a string, or in an array. */
static const char *const *read_group(Recording *run, const json_t *event, const char *as_text,
                                     const char *as_array) {
    const char *text = json_text_at(event, as_text);
    return arena_strv(run->arena, text && *text ? g_strsplit_set(text, " ,", LARGEST_GROUP)
                                                : json_to_strv(json_at(event, as_array)));
}

static void convert_partition(Recording *run, FaultEvent *fault) {
    const char *const *near = read_group(run, fault->details, "groupA", "a");
    const char *const *far = read_group(run, fault->details, "groupB", "b");
    g_autofree char *near_text = g_strjoinv(", ", (char **)near);
    g_autofree char *far_text = g_strjoinv(", ", (char **)far);
    fault->text =
        *near ? arena_printf(run->arena, "partition %s | %s", near_text, far_text) : "partition";
    gboolean one_way = g_strcmp0(json_text_at(fault->details, "mode"), "one-way") == 0;
    for (int a = 0; near[a] && a < LARGEST_GROUP; a++)
        for (int b = 0; far[b] && b < LARGEST_GROUP; b++) {
            ARRAY_ADD(NamePair, fault->cuts, near[a], far[b]);
            if (!one_way)
                ARRAY_ADD(NamePair, fault->cuts, far[b], near[a]);
        }
}

static void convert_fault(Recording *run, Event *event, gint64 number) {
    FaultEvent *fault = &event->fault;
    gboolean partition = g_strcmp0(fault->kind, "partition") == 0;
    fault->number = number;
    fault->whole = TRUE;
    fault->traits = partition ? TRAIT_PARTS : TRAIT_FREEZES;
    if (partition) {
        convert_partition(run, fault);
    } else {
        fault->text = event->node ? arena_printf(run->arena, "pause %s", event->node) : "pause";
        fault->nodes = arena_strv(run->arena, g_strdupv((char **)STRV(event->node)));
    }
}

/* A heal names no fault: it lifts all of its kind, or those on its node. */
static void convert_heal(GArray *converted, GArray *active, const Event *heal) {
    guint kept = 0;
    ARRAY_EACH(const Event, apply, active) {
        if (g_strcmp0(apply->fault.kind, heal->fault.kind) == 0 &&
            (!heal->node || !apply->node || g_str_equal(apply->node, heal->node)))
            ARRAY_ADD(Event, converted, .kind = EVENT_FAULT_HEAL, .time = heal->time,
                      .fault = {.number = apply->fault.number});
        else
            g_array_index(active, Event, kept++) = *apply;
    }
    g_array_set_size(active, kept);
}

/* Faults get numbers, and are taken at their word: it does not probe them. */
static void convert_faults(Recording *run) {
    GArray *converted = arena_array(run->arena, sizeof(Event));
    g_autoptr(GArray) active = g_array_new(FALSE, FALSE, sizeof(Event));
    gint64 faults = 0;
    ARRAY_EACH(Event, event, run->events.list) {
        if (event->kind == EVENT_FAULT_HEAL) {
            convert_heal(converted, active, event);
            continue;
        }
        if (event->kind == EVENT_FAULT_APPLY) {
            convert_fault(run, event, ++faults);
            g_array_append_vals(active, event, 1);
            ARRAY_ADD(Event, converted, .kind = EVENT_FAULT_PROBE, .time = event->time,
                      .probe = {.fault = faults, .ok = MAYBE_YES});
        }
        g_array_append_vals(converted, event, 1);
    }
    run->events.list = converted;
}

/* It collects only after its wait, and never says that a dump is complete: any rows must do. */
static void add_ending(Recording *run) {
    Events *events = &run->events;
    const Event *collect = events_last(events, EVENT_COLLECT_START);
    gboolean waited =
        run->final->present || collect || events_last(events, EVENT_FINAL_DUMP_FAILED);
    Micros end = run->ledger->last;
    if (events->list->len)
        end = MAX(end, g_array_index(events->list, Event, events->list->len - 1).time);
    /* Its clients go on while their logs are fetched, one after another. */
    if (collect)
        run->ledger->last = CLAMP(collect->time, run->ledger->first, run->ledger->last);
    if (!events_last(events, EVENT_CLIENTS_STARTED))
        ARRAY_ADD(Event, events->list, .kind = EVENT_CLIENTS_STARTED, .time = run->ledger->first,
                  .clients = arena_strv(run->arena, g_new0(char *, 1)));
    if (waited)
        ARRAY_ADD(Event, events->list, .kind = EVENT_RECOVERY_WAIT, .time = end,
                  .wait = {.converged = TRUE});
    if (run->final->rows)
        ARRAY_ADD(
            Event, events->list, .kind = EVENT_DUMP, .time = end,
            .instance = {.role = ROLE_PRIMARY, .rows = (gint64)run->final->rows, .final = TRUE});
    ARRAY_ADD(Event, events->list, .kind = EVENT_SCENARIO_END, .time = end);
    events_sort(events);
}

void recording_from_pg_ha_lab(Recording *run) {
    Ledger *ledger = run->ledger;
    ledger_rename_servers(ledger, without_mask, NULL);
    for (guint i = 0; i < ledger->clients->len; i++)
        convert_client(ledger, ledger_client(ledger, i));
    /* It saves a container's previous log whether or not there was one. */
    for (guint i = 0; i < ledger->empty_files->len; i++)
        if (!strstr(ledger->empty_files->pdata[i], ".previous."))
            g_ptr_array_add(run->silent_files, ledger->empty_files->pdata[i]);

    const Event *start = events_last(&run->events, EVENT_SCENARIO_START);
    run->info.scenario = start ? start->start.scenario : NULL;
    run->info.stack = start ? start->start.stack : NULL;
    run->final_only = TRUE;
    convert_faults(run);
    add_ending(run);
    recording_from_first_release(run);
}

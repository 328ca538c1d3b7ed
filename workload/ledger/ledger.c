/* Which clients a node runs, and their statements. */
#include "workload/ledger/ledger.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "workload/ledger/client.h"
#include "workload/ledger/dump.h"
#include "workload/outcome.h"

enum { MOST_WRITERS = 64, STOP_GRACE_MS = 1000, STOP_POLL_MS = 10 };

#define DEFAULT_PAUSE MILLIS(200)
#define LIGHT_PAUSE MILLIS(600)
#define FRESH_PROBE_PAUSE MILLIS(500)

static const ClientMode clean = {"clean", WRITES, LEAVE_OPEN, SECONDS(10), 2, FALSE, 1};
static const ClientMode cancel = {"cancel", WRITES, CANCEL, SECONDS(2), 2, FALSE, 2};
static const ClientMode disconnect = {"disconnect", WRITES, DISCONNECT, MILLIS(300), 1, FALSE, 2};
static const ClientMode probe = {"probe", WRITES, LEAVE_OPEN, SECONDS(1), 3, TRUE, 0};
static const ClientMode fresh_probe = {"probe", WRITES, LEAVE_OPEN, SECONDS(1), 2, TRUE, 0};
static const ClientMode reader = {"read", READS, LEAVE_OPEN, SECONDS(5), 1, FALSE, 0};
static const ClientMode standby = {"standby", READS_OWN_NODE, LEAVE_OPEN, SECONDS(5), 1, FALSE, 0};

/* Clients that keep their connection hide the new primary, and those that never do hide the old. */
static const struct {
    const ClientMode *mode;
    gboolean fresh;
    Micros pause, light_pause; /* 0: a light load has no such client */
} beside_the_writers[] = {
    {&clean, TRUE, SECONDS(2), 0},
    {&cancel, FALSE, MILLIS(500), 0},
    {&cancel, TRUE, SECONDS(5), 0},
    {&disconnect, FALSE, MILLIS(500), 0},
    {&disconnect, TRUE, SECONDS(5), 0},
    {&probe, FALSE, MILLIS(100), MILLIS(600)},
    {&reader, FALSE, SECONDS(1), SECONDS(3)},
    {&reader, TRUE, SECONDS(5), 0},
    {&standby, FALSE, SECONDS(1), SECONDS(3)},
    {&fresh_probe, TRUE, FRESH_PROBE_PAUSE, MILLIS(900)},
};

typedef struct {
    ClientGroup group;
    GPtrArray *clients;
    Micros stop_by;
    void (*done)(gpointer data);
    gpointer done_data;
} RunningLedger;

static gboolean read_options(json_t *options, Micros *pause, int *writers, GError **error) {
    json_t *given = json_at(options, "writers");
    *writers = given ? (int)CLAMP(json_integer_value(given), 0, G_MAXINT) : 1;
    if (*writers < 1 || *writers > MOST_WRITERS)
        return error_set(error, ERROR_INPUT, "writers must be a whole number from 1 to %d",
                         MOST_WRITERS);
    for (const char *const *key = STRV("cancel", "light"); *key; key++)
        if (json_at(options, *key) && !json_is_boolean(json_at(options, *key)))
            return error_set(error, ERROR_INPUT, "%s must be true or false", *key);
    *pause = json_is_true(json_at(options, "light")) ? LIGHT_PAUSE : DEFAULT_PAUSE;
    given = json_at(options, "pause");
    g_autofree char *text =
        json_is_string(given) ? g_strdup(json_string_value(given)) : json_line(given);
    return !given || duration_parse(text, pause, error);
}

static gboolean check(json_t *options, GError **error) {
    Micros pause = 0;
    int writers = 0;
    return read_options(options, &pause, &writers, error);
}

static char *table_in(const char *schema) {
    return g_strconcat(schema, "." LEDGER_TABLE, NULL);
}

static char *setup_sql(const char *schema, json_t *options G_GNUC_UNUSED) {
    g_autofree char *table = table_in(schema);
    return ledger_table_sql(table);
}

static char *digest_sql(const char *schema) {
    g_autofree char *table = table_in(schema);
    return ledger_digest_sql(table);
}

static void final_read(const WorkloadPlace *place, FinalReadDone done, gpointer data) {
    g_autofree char *table = table_in(place->schema);
    ledger_dump(place, table, done, data);
}

static ClientGroup make_group(const WorkloadPlace *place, const LedgerOutside *outside) {
    g_autofree char *table = outside ? g_strdup(outside->table) : table_in(place->schema);
    g_autofree char *identity = ledger_identity_sql(place->server_sql, place->timeline_sql);
    /* Faults come on the runner's beat, and would else always find the writers at the same point.
     */
    g_autoptr(GRand) rand = g_rand_new_with_seed(place->seed);
    return (ClientGroup){
        .place = *place,
        .outside = outside,
        .light = json_is_true(json_at(place->options, "light")),
        .file = g_strdup_printf("history/%s.jsonl", place->node),
        .probe_setup_sql = g_strdup_printf("%sSELECT %s", outside ? "" : OUTCOME_SESSION_SQL "; ",
                                           place->server_sql),
        .read_sql = g_strdup_printf(
            "SELECT %s, w.* FROM (SELECT 1) AS one LEFT JOIN (SELECT client, max(seq), "
            "count(*) FROM %s GROUP BY client) AS w ON true",
            identity, table),
        .write_sql_start = g_strdup_printf("%sINSERT INTO %s VALUES (",
                                           outside ? OUTCOME_TRANSACTION_SQL "; " : "", table),
        .write_sql_end =
            g_strdup_printf(") RETURNING %s, %s", place->server_sql, place->timeline_sql),
        .line = g_string_new(NULL),
        .phase = g_rand_int_range(rand, 0, (gint32)CLOCK_BEAT),
    };
}

static void add_client(RunningLedger *ledger, json_t *names, GRand *rand, const ClientMode *mode,
                       const char *variant, Micros pause) {
    g_autofree char *name =
        g_strdup_printf("%s%s-%s", mode->name, variant, ledger->group.place.node);
    json_array_append_new(names, json_string(name));
    g_ptr_array_add(ledger->clients,
                    client_start(&ledger->group, name, mode, g_str_equal(variant, "-fresh"), pause,
                                 (Micros)(g_rand_double(rand) * (double)MIN(pause, SECONDS(1)))));
}

static RunningLedger *without_clients(const WorkloadPlace *place, const LedgerOutside *outside) {
    RunningLedger *ledger = g_new(RunningLedger, 1);
    *ledger =
        (RunningLedger){.group = make_group(place, outside),
                        .clients = g_ptr_array_new_with_free_func((GDestroyNotify)client_free)};
    return ledger;
}

gpointer ledger_start_outside(const WorkloadPlace *place, const LedgerOutside *outside,
                              json_t *names) {
    RunningLedger *ledger = without_clients(place, outside);
    g_autoptr(GRand) rand = g_rand_new_with_seed(place->seed);
    add_client(ledger, names, rand, &probe, "", outside->pause);
    add_client(ledger, names, rand, &fresh_probe, "-fresh", FRESH_PROBE_PAUSE);
    return ledger;
}

static gpointer start(const WorkloadPlace *place, json_t *names) {
    RunningLedger *ledger = without_clients(place, NULL);
    Micros pause = 0;
    int writers = 0;
    read_options(place->options, &pause, &writers, NULL);
    g_autoptr(GRand) rand = g_rand_new_with_seed(place->seed + place->index);
    for (int i = 0; i < writers; i++) {
        g_autofree char *number = i ? g_strdup_printf("%d", i + 1) : g_strdup("");
        add_client(ledger, names, rand, &clean, number, pause);
    }
    gboolean light = ledger->group.light;
    for (size_t i = 0; i < G_N_ELEMENTS(beside_the_writers); i++) {
        const ClientMode *mode = beside_the_writers[i].mode;
        pause = light ? beside_the_writers[i].light_pause : beside_the_writers[i].pause;
        if (pause && (mode != &cancel || !json_is_false(json_at(place->options, "cancel"))))
            add_client(ledger, names, rand, mode, beside_the_writers[i].fresh ? "-fresh" : "",
                       pause);
    }
    return ledger;
}

static gboolean finish_when_quiet(gpointer data) {
    RunningLedger *ledger = data;
    gboolean busy = FALSE;
    for (guint i = 0; i < ledger->clients->len; i++)
        busy |= client_wind_down(ledger->clients->pdata[i]);
    if (busy && clock_now() < ledger->stop_by)
        return G_SOURCE_CONTINUE;
    g_ptr_array_unref(ledger->clients);
    g_free(ledger->group.file);
    g_free(ledger->group.probe_setup_sql);
    g_free(ledger->group.read_sql);
    g_free(ledger->group.write_sql_start);
    g_free(ledger->group.write_sql_end);
    g_string_free(ledger->group.line, TRUE);
    ledger->done(ledger->done_data);
    g_free(ledger);
    return G_SOURCE_REMOVE;
}

static void stop(gpointer running, void (*done)(gpointer data), gpointer data) {
    RunningLedger *ledger = running;
    ledger->stop_by = clock_now() + MILLIS(STOP_GRACE_MS);
    ledger->done = done;
    ledger->done_data = data;
    loop_every(MILLIS(STOP_POLL_MS), finish_when_quiet, ledger);
}

const Workload workload_ledger = {
    .name = "ledger",
    .summary = "one row for each write; finds lost writes, two primaries and outages",
    .option_keys = STRV("pause", "writers", "cancel", "light"),
    .check = check,
    .setup_sql = setup_sql,
    .digest_sql = digest_sql,
    .start = start,
    .stop = stop,
    .final_read = final_read,
};

#include "workload/ledger/client.h"

#include "common/loop.h"
#include "history/ledger/errors.h"
#include "history/record_write.h"
#include "workload/ledger/sql.h"
#include "workload/outcome.h"

#define CONNECT_TIMEOUT SECONDS(5)
#define PROBE_CONNECT_TIMEOUT SECONDS(1)
#define CANCEL_PATIENCE_MS 10000
#define LEAST_RETRY MILLIS(100)
#define RETRY_OF_HUNG_SERVER MILLIS(250)
#define LONGEST_REST SECONDS(1)

/* Each try may cost the server a process. Once an outage is this long, the probes of a light load
 * take turns, so that the nodes together still try at every beat. */
#define LONG_OUTAGE SECONDS(3)

/* A server keeps waiting for a commit whose client has left, so only so many are abandoned. */
enum { MOST_ABANDONED = 2 };

/* Outside a lab, an outage may last for a day, and the server has other clients. The pause between
 * tries grows with the outage, and only so many may be connecting at once. */
#define LEAST_RETRY_OUTSIDE MILLIS(200)
#define LONGEST_RETRY_OUTSIDE MILLIS(500)
enum { RETRIES_IN_AN_OUTAGE = 500, MOST_OPENING_OUTSIDE = 12 };

/* A commit that still hangs after this long, on a server that acks later ones, has lost its way. */
#define LOST_FOR_GOOD SECONDS(60)

typedef enum {
    CONNECTING,
    SETTING_UP,
    READY,
    ASKING,
    CANCELLING,
    OVERDUE, /* recorded as unknown */
} SessionPhase;

/* Where a session may go from each phase, besides its end. */
static const unsigned legal_moves[] = {
    [CONNECTING] = 1 << SETTING_UP, [SETTING_UP] = 1 << READY,
    [READY] = 1 << ASKING,          [ASKING] = 1 << READY | 1 << CANCELLING | 1 << OVERDUE,
    [CANCELLING] = 1 << OVERDUE,    [OVERDUE] = 0,
};

typedef struct {
    LedgerClient *client;
    Pq *pq;
    SessionPhase phase;
    gboolean patient; /* as it connects */
    char *server;     /* a probe's */
    gint64 seq;
    Micros called;
    guint timer;
} LedgerSession;

struct LedgerClient {
    ClientGroup *group;
    char *name;
    const ClientMode *mode;
    gboolean fresh, stopping;
    Micros pause;
    gint64 seq, records;
    int abandoned;
    Micros acked;       /* when it last was, or else started */
    Micros connecting;  /* how long the last answered try to connect took */
    Micros turned_away; /* as the group's, of its own tries */
    GPtrArray *sessions;
    guint timer;
};

static void act(LedgerClient *client);

static void move(LedgerSession *session, SessionPhase phase) {
    g_assert(legal_moves[session->phase] & 1U << phase);
    session->phase = phase;
}

static gboolean is_opening(const LedgerSession *session) {
    return session->phase == CONNECTING || session->phase == SETTING_UP;
}

static gboolean is_fresh_probe(const LedgerClient *client) {
    return client->mode->probe && client->fresh;
}

static void report_try(const LedgerSession *session, TryResult result) {
    const WorkloadPlace *place = &session->client->group->place;
    if (place->tried && is_fresh_probe(session->client))
        place->tried(result, session->called);
}

static RecordOut record_of(LedgerClient *client, const char *op, const char *result,
                           Micros called) {
    Micros now = clock_now();
    return (RecordOut){.client = client->name,
                       .node = client->group->place.node,
                       .mode = client->mode->name,
                       .op = op,
                       .result = result,
                       .number = client->records++,
                       .called = called ? called : now,
                       .answered = now};
}

static void send_line(const ClientGroup *group) {
    record_end(group->line);
    group->place.sink(group->file, group->line->str, group->line->len);
}

static void record_plain(LedgerClient *client, const char *op, const char *result,
                         const LedgerSession *session, const char *error, const char *sqlstate) {
    RecordOut record = record_of(client, op, result, session ? session->called : 0);
    record.seq = session && !is_opening(session) ? session->seq : 0;
    record.error = error;
    record.sqlstate = sqlstate;
    record_begin(client->group->line, &record);
    send_line(client->group);
}

static void record_unanswered(const LedgerSession *session, const char *why) {
    gboolean writes = session->client->mode->job == WRITES;
    record_plain(session->client, writes ? "write" : "read", writes ? "info" : "fail", session, why,
                 NULL);
}

static void free_session(gpointer data) {
    LedgerSession *session = data;
    loop_cancel(&session->timer);
    pq_close(session->pq);
    g_free(session->server);
    g_free(session);
}

static void drop(LedgerSession *session) {
    g_ptr_array_remove_fast(session->client->sessions, session);
}

static gboolean on_timer(gpointer data) {
    LedgerClient *client = data;
    client->timer = 0;
    act(client);
    return G_SOURCE_REMOVE;
}

static void act_after(LedgerClient *client, Micros pause) {
    loop_cancel(&client->timer);
    if (pause > 0)
        client->timer = loop_after(pause, on_timer, client);
    else
        act(client);
}

/* The nodes take turns, evenly spread over `round` on the clock that they share. */
static Micros until_its_turn(const ClientGroup *group, Micros round) {
    return clock_until_beat(round, group->phase + round * group->place.index / group->place.count);
}

/* A writer's pause ends on the nearest of its beats. The nodes' beats are evenly spread, so that
 * with three nodes all writers and all turns share three moments. */
static Micros on_beat(const LedgerClient *client, Micros pause) {
    const ClientGroup *group = client->group;
    if (client->mode->job != WRITES || !pause || pause % CLOCK_BEAT)
        return pause;
    Micros phase = group->phase - CLOCK_BEAT * group->place.index / group->place.count -
                   CLOCK_BEAT * client->mode->third / 3;
    return pause - CLOCK_BEAT / 2 + clock_until_beat(CLOCK_BEAT, phase + CLOCK_BEAT / 2);
}

/* The most time between two tries of a lab's probe. */
static Micros round_of_tries(const ClientGroup *group) {
    return LEAST_RETRY * (group->light ? MIN(group->place.count, 3) : 1);
}

/* Until the next try, and no sooner than `least`. */
static Micros probe_retry(const LedgerClient *client, Micros least) {
    const ClientGroup *group = client->group;
    Micros outage = clock_now() - client->acked;
    if (group->light && outage > LONG_OUTAGE)
        return micros_max(least, until_its_turn(group, round_of_tries(group)));
    Micros pause = group->outside ? CLAMP(outage / RETRIES_IN_AN_OUTAGE, LEAST_RETRY_OUTSIDE,
                                          LONGEST_RETRY_OUTSIDE)
                                  : LEAST_RETRY;
    return on_beat(client, MAX(least, pause));
}

static Micros pause_after(const LedgerClient *client, gboolean success) {
    if (!success)
        return client->mode->probe ? probe_retry(client, 0)
                                   : on_beat(client, MAX(client->pause, LEAST_RETRY));
    return is_fresh_probe(client) ? until_its_turn(client->group, client->pause)
                                  : on_beat(client, client->pause);
}

static const char *cell(const PGresult *rows, int column) {
    return column < PQnfields(rows) && PQntuples(rows) ? PQgetvalue(rows, 0, column) : NULL;
}

/* A proxy can keep such sessions open for ever, and over a day they would use up the probe's share.
 */
static void drop_lost_sessions(const LedgerSession *acked) {
    GPtrArray *sessions = acked->client->sessions;
    for (guint i = sessions->len; i-- > 0;) {
        LedgerSession *other = sessions->pdata[i];
        if (other->phase == OVERDUE && acked->called - other->called > LOST_FOR_GOOD &&
            g_strcmp0(other->server, acked->server) == 0)
            drop(other);
    }
}

static void record_write(LedgerSession *session, const PqReply *reply) {
    static const char *const prompt[] = {"ok", "ok_warning", "fail", "info"};
    static const char *const late[] = {"late_ok", "late_ok", "late_err", "late_err"};
    LedgerClient *client = session->client;
    Outcome outcome = outcome_of_commit(reply);
    RecordOut record = record_of(
        client, "write", (session->phase == OVERDUE ? late : prompt)[outcome], session->called);
    g_autoptr(GString) warning = reply->warned ? g_string_new(NULL) : NULL;
    for (guint i = 0; warning && i < reply->notices->len; i++)
        g_string_append_printf(warning, "%s%s", i ? "; " : "", (char *)reply->notices->pdata[i]);
    record.seq = session->seq;
    record.warning = warning ? warning->str : NULL;
    record.error = reply->error;
    record.sqlstate = reply->sqlstate;
    record.server = cell(pq_last(reply), 0);
    record.timeline = cell(pq_last(reply), 1);
    record_begin(client->group->line, &record);
    send_line(client->group);
    if (session->phase != OVERDUE)
        report_try(session, outcome == OUTCOME_OK ? TRY_ACKED : TRY_FAILED);
    if (client->group->outside && ledger_lacks_table(reply))
        client->group->outside->table_missing();
    if (outcome != OUTCOME_OK)
        return;
    client->abandoned = 0;
    client->acked = record.answered;
    if (client->group->outside)
        drop_lost_sessions(session);
    if (client->group->place.acked)
        client->group->place.acked(record.server ?: "",
                                   g_ascii_strtoll(record.timeline ?: "", NULL, 10), record.called);
}

/* The columns are ledger_identity_sql's, then a writer, its highest seq and its rows. */
static void record_read(LedgerSession *session, const PqReply *reply) {
    const PGresult *rows = pq_last(reply);
    if (reply->status != PQ_OK || !cell(rows, 5)) {
        record_plain(session->client, "read", "fail", session, reply->error, reply->sqlstate);
        return;
    }
    RecordOut record = record_of(session->client, "read", "ok", session->called);
    record.server = cell(rows, 1);
    record.timeline = cell(rows, 2);
    int count = PQgetisnull(rows, 0, 3) ? 0 : PQntuples(rows);
    g_autofree RecordSeen *seen = g_new(RecordSeen, count);
    for (int i = 0; i < count; i++)
        seen[i] =
            (RecordSeen){PQgetvalue(rows, i, 3), g_ascii_strtoll(PQgetvalue(rows, i, 4), NULL, 10),
                         g_ascii_strtoll(PQgetvalue(rows, i, 5), NULL, 10)};
    record_begin(session->client->group->line, &record);
    record_add_read(session->client->group->line, *cell(rows, 0) == 't', seen, count);
    send_line(session->client->group);
}

static void give_up(LedgerSession *session, const char *why) {
    LedgerClient *client = session->client;
    record_unanswered(session, why);
    report_try(session, TRY_FAILED);
    move(session, OVERDUE);
    if (client->mode->job != WRITES || (client->mode->impatience == DISCONNECT &&
                                        client->abandoned++ < MOST_ABANDONED - client->fresh))
        drop(session);
    act_after(client, pause_after(client, FALSE));
}

static gboolean on_cancel_unanswered(gpointer data) {
    LedgerSession *session = data;
    session->timer = 0;
    give_up(session, "no answer, even after a cancel");
    return G_SOURCE_REMOVE;
}

static void on_answer(Pq *pq, const PqReply *reply, gpointer data) {
    LedgerSession *session = data;
    LedgerClient *client = session->client;
    const ClientMode *mode = client->mode;
    if (reply->status == PQ_LATE && mode->impatience == CANCEL) {
        pq_cancel(pq);
        move(session, CANCELLING);
        session->timer = loop_after(MILLIS(CANCEL_PATIENCE_MS), on_cancel_unanswered, session);
        return;
    }
    if (reply->status == PQ_LATE) {
        give_up(session, reply->error);
        return;
    }
    (mode->job == WRITES ? record_write : record_read)(session, reply);

    SessionPhase phase = session->phase;
    Micros pause = pause_after(client, reply->status == PQ_OK);
    /* A read counts the whole table; this keeps it from crowding out the writes as that grows. */
    if (mode->job != WRITES)
        pause = micros_max(pause, micros_min(150 * (clock_now() - session->called), SECONDS(5)));
    /* After a cancel the connection is not used again: the request could hit the next statement. */
    if (phase == ASKING && !client->fresh && outcome_keeps_connection(reply))
        move(session, READY);
    else
        drop(session);
    if (phase != OVERDUE)
        act_after(client, pause);
}

static void ask(LedgerSession *session) {
    LedgerClient *client = session->client;
    const ClientGroup *group = client->group;
    g_autofree char *write = NULL;
    if (client->mode->job == WRITES) {
        session->seq = ++client->seq;
        write = g_strdup_printf("%s'%s', %" G_GINT64_FORMAT "%s", group->write_sql_start,
                                client->name, session->seq, group->write_sql_end);
    }
    move(session, ASKING);
    session->called = clock_now();
    pq_send(session->pq, write ? write : group->read_sql, NULL, client->mode->patience, on_answer,
            session);
}

/* On `server`, or with NULL on all. */
static int count_overdue(const LedgerClient *client, const char *server) {
    int count = 0;
    for (guint i = 0; i < client->sessions->len; i++) {
        const LedgerSession *session = client->sessions->pdata[i];
        count += session->phase == OVERDUE && (!server || g_strcmp0(session->server, server) == 0);
    }
    return count;
}

static void on_set_up(LedgerSession *session, const PqReply *reply) {
    LedgerClient *client = session->client;
    if (client->mode->probe) {
        session->server = g_strdup(cell(pq_last(reply), 0));
        if (count_overdue(client, session->server) >= client->mode->most_unanswered) {
            drop(session);
            act_after(client, RETRY_OF_HUNG_SERVER);
            return;
        }
    }
    move(session, READY);
    /* Of a probe's several tries, the first one through wins. */
    for (guint i = client->sessions->len; i-- > 0;)
        if (is_opening(client->sessions->pdata[i]))
            drop(client->sessions->pdata[i]);
    act_after(client, 0);
}

/* A server that starts or stops forks a process for each try, only to turn it away. While the fresh
 * probe finds that at every try, the clients of its route try less often, until it gets through.
 */
static gboolean rests(const LedgerClient *client) {
    Micros now = clock_now();
    return !client->fresh && client->mode->job == WRITES &&
           now - client->group->turned_away < round_of_tries(client->group) + LEAST_RETRY / 2 &&
           now - client->turned_away < LONGEST_REST;
}

static void note_reception(const LedgerSession *session, const PqReply *reply) {
    LedgerClient *client = session->client;
    ClientGroup *group = client->group;
    client->turned_away = g_str_equal(reply->sqlstate, "57P03") ? session->called : 0;
    if (!is_fresh_probe(client))
        return;
    group->turned_away = client->turned_away;
    while (!group->turned_away && group->resting)
        act_after(group->resting->data, 0);
}

static void on_connected(Pq *pq, const PqReply *reply, gpointer data) {
    LedgerSession *session = data;
    LedgerClient *client = session->client;
    /* A long try may only have waited out a fault, which a fresh probe's next one corrects. */
    if (clock_now() - session->called < PROBE_CONNECT_TIMEOUT ||
        ((client->group->outside || client->fresh) && reply->status == PQ_OK))
        client->connecting = clock_now() - session->called;
    note_reception(session, reply);
    if (reply->status != PQ_OK) {
        record_plain(client, "connect", "fail", session, reply->error, reply->sqlstate);
        report_try(session, error_is_crowding(reply->error) ? TRY_NO_SLOT : TRY_FAILED);
        drop(session);
        if (!client->mode->probe)
            act_after(client, pause_after(client, FALSE));
    } else if (session->phase == CONNECTING) {
        move(session, SETTING_UP);
        pq_send(pq, client->mode->probe ? client->group->probe_setup_sql : OUTCOME_SESSION_SQL,
                NULL, CONNECT_TIMEOUT, on_connected, session);
    } else {
        on_set_up(session, reply);
    }
}

static int count_opening(const LedgerClient *client) {
    int count = 0;
    for (guint i = 0; i < client->sessions->len; i++)
        count += is_opening(client->sessions->pdata[i]);
    return count;
}

static gboolean has_patient_try(const LedgerClient *client) {
    for (guint i = 0; i < client->sessions->len; i++) {
        const LedgerSession *session = client->sessions->pdata[i];
        if (is_opening(session) && session->patient)
            return TRUE;
    }
    return FALSE;
}

/* With several hosts to try, a short deadline would never get past the first dead one. Nor would it
 * reach a server that is far away or busy, so one of a probe's tries at a time is patient. */
static Micros connect_timeout(const LedgerSession *session, const char *conninfo) {
    const LedgerClient *client = session->client;
    if (strchr(conninfo, ',') || (client->group->outside && session->patient))
        return 3 * CONNECT_TIMEOUT;
    if (client->group->outside)
        return CLAMP(3 * client->connecting, PROBE_CONNECT_TIMEOUT, CONNECT_TIMEOUT);
    return session->patient ? CONNECT_TIMEOUT : PROBE_CONNECT_TIMEOUT;
}

static void open_session(LedgerClient *client, const char *conninfo) {
    /* Keepalives free the connections that wait on a server which is gone for good. */
    g_autofree char *full =
        g_strconcat("keepalives_idle=10 keepalives_interval=5 keepalives_count=12 "
                    "tcp_user_timeout=70000 ",
                    conninfo, NULL);
    LedgerSession *session = g_new(LedgerSession, 1);
    *session = (LedgerSession){.client = client,
                               .phase = CONNECTING,
                               .patient = !has_patient_try(client),
                               .called = clock_now()};
    session->pq = pq_connect(full, connect_timeout(session, conninfo), on_connected, session);
    g_ptr_array_add(client->sessions, session);
}

/* NULL if it is not to connect now. */
static const char *where_to_connect(LedgerClient *client) {
    const ClientGroup *group = client->group;
    if (!client->mode->probe && count_overdue(client, NULL) >= client->mode->most_unanswered)
        return NULL;
    if (!group->outside)
        return client->mode->job == READS_OWN_NODE ? group->place.local_conninfo()
                                                   : group->place.conninfo;
    const char *why_not = NULL, *conninfo = group->outside->conninfo(&why_not);
    if (!conninfo)
        record_plain(client, "connect", "fail", NULL, why_not, NULL);
    return count_opening(client) < MOST_OPENING_OUTSIDE ? conninfo : NULL;
}

static void act(LedgerClient *client) {
    ClientGroup *group = client->group;
    group->resting = g_slist_remove(group->resting, client);
    if (client->stopping)
        return;
    for (guint i = 0; i < client->sessions->len; i++) {
        LedgerSession *session = client->sessions->pdata[i];
        if (session->phase == READY) {
            ask(session);
            return;
        }
    }
    if (rests(client)) {
        group->resting = g_slist_prepend(group->resting, client);
        act_after(client, on_beat(client, LEAST_RETRY));
        return;
    }
    const char *conninfo = where_to_connect(client);
    if (conninfo)
        open_session(client, conninfo);
    /* A server that is slow to accept would be made slower by tries that pile up. */
    if (!conninfo || client->mode->probe)
        act_after(client, probe_retry(client, MIN(4 * client->connecting, PROBE_CONNECT_TIMEOUT)));
}

LedgerClient *client_start(ClientGroup *group, const char *name, const ClientMode *mode,
                           gboolean fresh, Micros pause, Micros first_delay) {
    LedgerClient *client = g_new(LedgerClient, 1);
    *client = (LedgerClient){.group = group,
                             .name = g_strdup(name),
                             .mode = mode,
                             .fresh = fresh,
                             .pause = pause,
                             .acked = clock_now(),
                             .sessions = g_ptr_array_new_with_free_func(free_session)};
    record_plain(client, "start", "ok", NULL, NULL, NULL);
    act_after(client, is_fresh_probe(client) ? until_its_turn(group, pause) : first_delay);
    return client;
}

static gboolean awaits_answer(const LedgerSession *session) {
    return session->phase == ASKING || session->phase == CANCELLING;
}

gboolean client_wind_down(LedgerClient *client) {
    client->stopping = TRUE;
    gboolean busy = FALSE;
    for (guint i = 0; i < client->sessions->len; i++)
        busy |= awaits_answer(client->sessions->pdata[i]);
    return busy;
}

void client_free(LedgerClient *client) {
    for (guint i = 0; i < client->sessions->len; i++)
        if (awaits_answer(client->sessions->pdata[i]))
            record_unanswered(client->sessions->pdata[i], "unanswered when the run ended");
    record_plain(client, "stop", "ok", NULL, NULL, NULL);
    client->group->resting = g_slist_remove(client->group->resting, client);
    loop_cancel(&client->timer);
    g_ptr_array_unref(client->sessions);
    g_free(client->name);
    g_free(client);
}

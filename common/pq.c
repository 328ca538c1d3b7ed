#include "common/pq.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"

typedef enum { CONNECTING, IDLE, BUSY, REFUSED, BROKEN } PqState;

/* One source for the socket and the deadline, for the connection's whole life. */
struct Pq {
    GSource source;
    PGconn *conn;
    PqState state;
    gpointer tag;
    int fd;
    GIOCondition events;
    PqReply reply;
    gboolean fatal;
    PqDone done;
    PqRow row;
    PqCopy copy;
    gpointer data;
    Micros deadline;
    const char *host; /* being tried; the connection's own string */
};

static void watch(Pq *pq, GIOCondition events) {
    int fd = events ? PQsocket(pq->conn) : -1;
    if (fd == pq->fd && events == pq->events)
        return;
    if (pq->tag)
        g_source_remove_unix_fd(&pq->source, pq->tag);
    pq->tag = fd >= 0 ? g_source_add_unix_fd(&pq->source, fd, events) : NULL;
    pq->fd = fd;
    pq->events = events;
}

static void wake_at(Pq *pq, Micros time) {
    g_source_set_ready_time(&pq->source, clock_to_monotonic(time));
}

static void begin(Pq *pq, Micros timeout, PqDone done, gpointer data) {
    g_ptr_array_set_size(pq->reply.results, 0);
    g_ptr_array_set_size(pq->reply.notices, 0);
    g_clear_pointer(&pq->reply.error, g_free);
    pq->reply.warned = pq->reply.timed_out = FALSE;
    pq->reply.sqlstate[0] = '\0';
    pq->done = done;
    pq->row = NULL;
    pq->copy = NULL;
    pq->data = data;
    pq->deadline = clock_now() + timeout;
    /* Setting the timer costs a system call, so one that will fire sooner is left to do so. */
    gint64 timer = g_source_get_ready_time(&pq->source);
    if (timer < 0 || timer > clock_to_monotonic(pq->deadline))
        wake_at(pq, pq->deadline);
}

static void finish(Pq *pq, PqStatus status, const char *why) {
    pq->state = status == PQ_OK || status == PQ_ERROR ? IDLE : BROKEN;
    if (pq->state == BROKEN)
        watch(pq, 0);
    if (status != PQ_OK && !pq->reply.error)
        pq->reply.error = g_strchomp(g_strdup(why ? why : PQerrorMessage(pq->conn)));
    pq->reply.status = status;
    pq->done(pq, &pq->reply, pq->data);
}

static const char *field(const PGresult *result, int code) {
    const char *value = PQresultErrorField(result, code);
    return value ? value : "";
}

static void on_notice(void *data, const PGresult *notice) {
    Pq *pq = data;
    const char *severity = field(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    pq->reply.warned |= !g_str_equal(severity, "NOTICE") && !g_str_equal(severity, "INFO") &&
                        !g_str_equal(severity, "LOG") && !g_str_equal(severity, "DEBUG");
    g_ptr_array_add(
        pq->reply.notices,
        g_strchomp(g_strdup_printf("%s %s: %s %s", severity, field(notice, PG_DIAG_SQLSTATE),
                                   field(notice, PG_DIAG_MESSAGE_PRIMARY),
                                   field(notice, PG_DIAG_MESSAGE_DETAIL))));
}

static void keep(Pq *pq, PGresult *result) {
    if (pq->row && PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
        pq->row(result, pq->data);
        PQclear(result);
        return;
    }
    g_ptr_array_add(pq->reply.results, result);
    if (PQresultStatus(result) != PGRES_FATAL_ERROR && PQresultStatus(result) != PGRES_BAD_RESPONSE)
        return;
    /* Some poolers and servers send the localized severity alone. */
    pq->fatal |= !g_str_equal(field(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR") &&
                 !g_str_equal(field(result, PG_DIAG_SEVERITY), "ERROR");
    if (!pq->reply.error) {
        const char *message = field(result, PG_DIAG_MESSAGE_PRIMARY);
        pq->reply.error = g_strchomp(g_strdup(*message ? message : PQresultErrorMessage(result)));
        g_strlcpy(pq->reply.sqlstate, field(result, PG_DIAG_SQLSTATE), sizeof pq->reply.sqlstate);
    }
}

/* Passes on or drops what a COPY has sent, and returns whether it has ended. */
static gboolean drain_copy(Pq *pq) {
    char *row = NULL;
    int length = 0;
    while ((length = PQgetCopyData(pq->conn, &row, TRUE)) > 0) {
        if (pq->copy)
            pq->copy(row, length, pq->data);
        PQfreemem(row);
    }
    return length < 0;
}

static void step_exchange(Pq *pq) {
    gboolean alive = PQconsumeInput(pq->conn);
    /* libpq may leave the end of a large TLS record in OpenSSL, where no poll sees it. */
    if (alive && pq->row)
        alive = PQconsumeInput(pq->conn);
    while (!PQisBusy(pq->conn)) {
        PGresult *result = PQgetResult(pq->conn);
        ExecStatusType kind = PQresultStatus(result);
        if (!result) {
            /* libpq returns NULL on a live connection only after ReadyForQuery. */
            gboolean ready = alive && !pq->fatal && PQstatus(pq->conn) == CONNECTION_OK;
            finish(pq, !ready ? PQ_LOST : pq->reply.error ? PQ_ERROR : PQ_OK, NULL);
            return;
        }
        if (kind != PGRES_COPY_IN && kind != PGRES_COPY_OUT && kind != PGRES_COPY_BOTH) {
            keep(pq, result);
            continue;
        }
        PQclear(result);
        if (kind == PGRES_COPY_IN && alive)
            PQputCopyEnd(pq->conn, "no input for COPY");
        else if ((kind != PGRES_COPY_OUT && !pq->copy) || !alive || !drain_copy(pq))
            break;
    }
    int unsent = alive ? PQflush(pq->conn) : -1;
    if (unsent < 0)
        finish(pq, PQ_LOST, NULL);
    else
        watch(pq, unsent ? G_IO_IN | G_IO_OUT : G_IO_IN);
}

static void refuse(Pq *pq) {
    pq->state = REFUSED;
    g_source_set_ready_time(&pq->source, 0);
}

const char *pq_option(const PQconninfoOption *option, const char *keyword) {
    while (option && option->keyword && !g_str_equal(option->keyword, keyword))
        option++;
    return option && option->val ? option->val : "";
}

static char *quoted(const char *before, const char *text) {
    GString *out = g_string_new(before);
    g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '\\' || *text == '\'')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    return g_string_free(g_string_append_c(out, '\''), FALSE);
}

char *pq_conninfo_with(const char *conninfo, const char *keyword, const char *value) {
    g_autofree char *before = g_strdup_printf("%s %s=", conninfo, keyword);
    return quoted(before, value);
}

char *pq_literal(const char *text) {
    return quoted("E", text);
}

/* Polling libpq ignores connect_timeout, after which blocking libpq tries the next of its hosts. */
static void time_host(Pq *pq) {
    if (pq->host == PQhost(pq->conn))
        return;
    pq->host = PQhost(pq->conn);
    PQconninfoOption *options = PQconninfo(pq->conn);
    Micros patience = SECONDS(g_ascii_strtoll(pq_option(options, "connect_timeout"), NULL, 10));
    if (patience > 0 && strchr(pq_option(options, "host"), ','))
        wake_at(pq, micros_min(pq->deadline, clock_now() + patience));
    PQconninfoFree(options);
}

static void start_connect(Pq *pq, PGconn *conn) {
    watch(pq, 0);
    PQfinish(pq->conn);
    pq->conn = conn;
    pq->host = NULL;
    PQsetNoticeReceiver(conn, on_notice, pq);
    PQsetErrorVerbosity(conn, PQERRORS_VERBOSE);
    wake_at(pq, pq->deadline);
    if (PQstatus(conn) == CONNECTION_BAD) {
        refuse(pq);
    } else {
        watch(pq, G_IO_OUT);
        time_host(pq);
    }
}

/* Starts over with the hosts after the one being tried, if there are any. */
static gboolean try_next_host(Pq *pq) {
    PQconninfoOption *options = PQconninfo(pq->conn);
    g_auto(GStrv) hosts = g_strsplit(pq_option(options, "host"), ",", -1);
    guint tried = 0;
    while (hosts[tried] && !g_str_equal(hosts[tried++], pq->host))
        ;
    g_autoptr(GPtrArray) keywords = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        char *value = option->val;
        gboolean listed =
            value && g_strv_contains(STRV("host", "hostaddr", "port"), option->keyword);
        for (guint i = 0; listed && i < tried && strchr(value, ','); i++)
            value = strchr(value, ',') + 1;
        g_ptr_array_add(keywords, option->keyword);
        g_ptr_array_add(values, value);
    }
    if (hosts[tried])
        start_connect(pq, PQconnectStartParams((const char *const *)text_strv(keywords),
                                               (const char *const *)text_strv(values), FALSE));
    PQconninfoFree(options);
    return hosts[tried] != NULL;
}

/* libpq tells the SQLSTATE of a refusal only within its verbose message. This takes it out, with
 * the place in the server's source. Of several hosts', the last counts. */
static void fail_to_connect(Pq *pq) {
    g_autoptr(GString) plain = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(PQerrorMessage(pq->conn), "\n", -1);
    for (char **line = lines; *line; line++) {
        char *code = strstr(*line, ":  ");
        code = code ? code + strlen(":  ") : NULL;
        if (code && strspn(code, G_CSET_A_2_Z G_CSET_DIGITS) == 5 &&
            g_str_has_prefix(code + 5, ": ")) {
            g_strlcpy(pq->reply.sqlstate, code, sizeof pq->reply.sqlstate);
            memmove(code, code + 7, strlen(code + 7) + 1);
        }
        if (!g_str_has_prefix(*line, "LOCATION:  "))
            g_string_append_printf(plain, "%s\n", *line);
    }
    finish(pq, PQ_NOT_SENT, plain->str);
}

static void step_connect(Pq *pq) {
    PostgresPollingStatusType next = PQconnectPoll(pq->conn);
    if (next == PGRES_POLLING_FAILED) {
        fail_to_connect(pq);
        return;
    }
    time_host(pq);
    watch(pq, next == PGRES_POLLING_WRITING ? G_IO_OUT : G_IO_IN);
    if (next == PGRES_POLLING_OK) {
        PQsetErrorVerbosity(pq->conn, PQERRORS_DEFAULT);
        PQsetnonblocking(pq->conn, TRUE);
        finish(pq, PQ_OK, NULL);
    }
}

/* Noticing a closed socket now makes the next send a certain failure instead of an unknown. */
static void step_idle(Pq *pq) {
    if (!PQconsumeInput(pq->conn)) {
        pq->state = BROKEN;
        watch(pq, 0);
    }
}

static gboolean dispatch(GSource *source, GSourceFunc callback G_GNUC_UNUSED,
                         gpointer data G_GNUC_UNUSED) {
    Pq *pq = (Pq *)source;
    if (pq->state == REFUSED) {
        finish(pq, PQ_NOT_SENT, NULL);
    } else if (pq->tag && g_source_query_unix_fd(source, pq->tag)) {
        (pq->state == CONNECTING ? step_connect
         : pq->state == BUSY     ? step_exchange
                                 : step_idle)(pq);
    } else if (pq->state == CONNECTING) {
        if (clock_now() >= pq->deadline || !try_next_host(pq)) {
            pq->reply.timed_out = TRUE;
            finish(pq, PQ_NOT_SENT, "the connection timed out");
        }
    } else if (pq->state != BUSY || clock_now() < pq->deadline) {
        g_source_set_ready_time(source, pq->state == BUSY ? clock_to_monotonic(pq->deadline) : -1);
    } else {
        PqReply late = pq->reply;
        late.status = PQ_LATE;
        late.timed_out = TRUE;
        late.error = "no answer in time";
        g_source_set_ready_time(source, -1);
        pq->done(pq, &late, pq->data);
    }
    return G_SOURCE_CONTINUE;
}

static void finalize(GSource *source) {
    Pq *pq = (Pq *)source;
    g_ptr_array_unref(pq->reply.results);
    g_ptr_array_unref(pq->reply.notices);
    g_free(pq->reply.error);
}

Pq *pq_connect(const char *conninfo, Micros timeout, PqDone done, gpointer data) {
    static GSourceFuncs funcs = {.dispatch = dispatch, .finalize = finalize};
    Pq *pq = (Pq *)g_source_new(&funcs, sizeof(Pq));
    pq->reply.results = g_ptr_array_new_with_free_func((GDestroyNotify)PQclear);
    pq->reply.notices = g_ptr_array_new_with_free_func(g_free);
    pq->fd = -1;
    pq->state = CONNECTING;
    begin(pq, timeout, done, data);
    start_connect(pq, PQconnectStart(conninfo));
    /* Otherwise GLib takes the socket out of its poll set and back around every callback. */
    g_source_set_can_recurse(&pq->source, TRUE);
    g_source_attach(&pq->source, NULL);
    return pq;
}

void pq_close(Pq *pq) {
    g_source_destroy(&pq->source);
    g_clear_pointer(&pq->conn, PQfinish);
    g_source_unref(&pq->source);
}

/* Calls one PQsend function, and returns what it does. */
typedef int (*PqSender)(PGconn *conn, gconstpointer request);

static void send_with(Pq *pq, PqSender send, gconstpointer request, Micros timeout, PqDone done,
                      gpointer data) {
    begin(pq, timeout, done, data);
    if (pq->state != IDLE || !send(pq->conn, request)) {
        refuse(pq);
        return;
    }
    pq->state = BUSY;
    watch(pq, PQflush(pq->conn) ? G_IO_IN | G_IO_OUT : G_IO_IN);
}

typedef struct {
    const char *sql;
    const char *const *params;
} PqStatement;

static int send_statement(PGconn *conn, gconstpointer request) {
    const PqStatement *statement = request;
    if (!statement->params)
        return PQsendQuery(conn, statement->sql);
    return PQsendQueryParams(conn, statement->sql, (int)g_strv_length((char **)statement->params),
                             NULL, statement->params, NULL, NULL, 0);
}

void pq_send(Pq *pq, const char *sql, const char *const *params, Micros timeout, PqDone done,
             gpointer data) {
    send_with(pq, send_statement, &(PqStatement){sql, params}, timeout, done, data);
}

static int send_for_single_rows(PGconn *conn, gconstpointer sql) {
    return PQsendQuery(conn, sql) && PQsetSingleRowMode(conn);
}

void pq_stream(Pq *pq, const char *sql, Micros timeout, PqRow row, PqDone done, gpointer data) {
    send_with(pq, send_for_single_rows, sql, timeout, done, data);
    pq->row = row;
}

void pq_copy_both(Pq *pq, const char *command, PqCopy copy, PqDone done, gpointer data) {
    pq_send(pq, command, NULL, SECONDS(G_MAXINT32), done, data);
    pq->copy = copy;
}

/* A connection that has failed shows that when it is next read. */
void pq_copy_send(Pq *pq, const char *bytes, size_t length) {
    if (PQputCopyData(pq->conn, bytes, (int)length) == 1 && PQflush(pq->conn) == 1)
        watch(pq, G_IO_IN | G_IO_OUT);
}

static gpointer send_cancel(gpointer cancel) {
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
    return NULL;
}

void pq_cancel(Pq *pq) {
    PGcancel *cancel = PQgetCancel(pq->conn);
    if (cancel)
        g_thread_unref(g_thread_new("cancel", send_cancel, cancel));
}

gboolean pq_idle(const Pq *pq) {
    return pq->state == IDLE;
}

PGconn *pq_raw(const Pq *pq) {
    return pq->conn;
}

const PGresult *pq_last(const PqReply *reply) {
    return reply->results->len ? reply->results->pdata[reply->results->len - 1] : NULL;
}

static void raise_unless_late(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer flag) {
    if (flag)
        *(gboolean *)flag = reply->status != PQ_LATE;
}

static gboolean await(Pq *pq, const gboolean *ended, Micros timeout, GError **error) {
    gboolean ok = loop_wait(ended, timeout, error);
    pq->data = NULL;
    return ok;
}

static gboolean succeeded(const PqReply *reply, GError **error) {
    return reply->status == PQ_OK ||
           error_set(error, ERROR_FAILED, *reply->sqlstate ? "%s (%s)" : "%s%s", reply->error,
                     reply->sqlstate);
}

Pq *pq_open(const char *conninfo, Micros timeout, GError **error) {
    gboolean ended = FALSE;
    g_autoptr(Pq) pq = pq_connect(conninfo, timeout, raise_unless_late, &ended);
    if (!await(pq, &ended, timeout + SECONDS(1), error) || !succeeded(&pq->reply, error))
        return NULL;
    return g_steal_pointer(&pq);
}

const PqReply *pq_exchange(Pq *pq, const char *sql, const char *const *params, Micros timeout,
                           GError **error) {
    gboolean ended = FALSE;
    pq_send(pq, sql, params, timeout, raise_unless_late, &ended);
    return await(pq, &ended, timeout, error) ? &pq->reply : NULL;
}

const PGresult *pq_query(Pq *pq, const char *sql, const char *const *params, Micros timeout,
                         GError **error) {
    const PqReply *reply = pq_exchange(pq, sql, params, timeout, error);
    return reply && succeeded(reply, error) ? pq_last(reply) : NULL;
}

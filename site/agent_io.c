/* The agent's operations on files, SQL and HTTP. */
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/http.h"
#include "common/pq.h"
#include "site/agent.h"
#include "site/user.h"

static void make_parents(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_file_test(parent, G_FILE_TEST_EXISTS))
        return;
    make_parents(parent);
    if (mkdir(parent, 0700) == 0)
        user_own(parent);
}

static void op_write_file(Request *request, json_t *args) {
    const char *path = json_text_at(args, "path");
    const char *text = json_text_at(args, "text");
    make_parents(path);
    int how = json_is_true(json_at(args, "append")) ? O_APPEND : O_TRUNC;
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | how, 0600);
    /* Synced, so that the lab's own files survive a power loss. */
    if (fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text) && fsync(fd) == 0) {
        user_own(path);
        agent_reply(request, NULL);
    } else {
        GError *error = NULL;
        error_from_errno(&error, "cannot write %s", path);
        agent_fail(request, error);
    }
    if (fd >= 0)
        close(fd);
}

typedef struct {
    Request *request;
    json_t *args;
    gboolean reused; /* its session was kept from an earlier query, and may have ended since */
} AgentQuery;

/* Idle sessions, by conninfo and statement. */
static GHashTable *kept;

static char *session_key(const json_t *args) {
    return g_strjoin("\n", json_text_at(args, "conninfo"), json_text_at(args, "sql"), NULL);
}

static AgentSession session_of(const json_t *args) {
    return (AgentSession)json_integer_value(json_at(args, "session"));
}

static json_t *rows_of(const PGresult *result) {
    json_t *rows = json_array();
    for (int row = 0; row < PQntuples(result); row++) {
        json_t *object = json_object();
        for (int column = 0; column < PQnfields(result); column++) {
            const char *name = PQfname(result, column);
            /* Columns may share a name, as those of SELECT 1, 2 do. */
            g_autofree char *numbered =
                json_object_get(object, name) ? g_strdup_printf("%s %d", name, column + 1) : NULL;
            json_object_set_new(object, numbered ?: name,
                                json_text(PQgetisnull(result, row, column)
                                              ? NULL
                                              : PQgetvalue(result, row, column)));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

static void open_session(AgentQuery *query);

static void end_query(Pq *pq, const PqReply *reply, gpointer data) {
    AgentQuery *query = data;
    if (query->reused && (reply->status == PQ_NOT_SENT || reply->status == PQ_LOST)) {
        pq_close(pq);
        open_session(query);
        return;
    }
    if (reply->status == PQ_OK)
        agent_reply(query->request, rows_of(pq_last(reply)));
    else
        agent_fail(query->request,
                   g_error_new_literal(PGLAB_ERROR, reply->timed_out ? ERROR_TIMEOUT : ERROR_FAILED,
                                       reply->error));
    AgentSession session = session_of(query->args);
    /* After an error, nobody knows whether the statement was prepared. */
    if (reply->status == PQ_OK ? session != SESSION_NEW
                               : reply->status == PQ_ERROR && session == SESSION_KEPT)
        g_hash_table_replace(kept, session_key(query->args), pq);
    else
        pq_close(pq);
    json_decref(query->args);
    g_free(query);
}

static char *statement_of(const AgentQuery *query) {
    const char *sql = json_text_at(query->args, "sql");
    if (session_of(query->args) != SESSION_PREPARED)
        return g_strdup(sql);
    return query->reused ? g_strdup("EXECUTE poll")
                         : g_strconcat("PREPARE poll AS ", sql, "; EXECUTE poll", NULL);
}

static void send_query(Pq *pq, AgentQuery *query) {
    g_autofree char *sql = statement_of(query);
    pq_send(pq, sql, NULL, json_integer_value(json_at(query->args, "timeout")), end_query, query);
}

static void on_session(Pq *pq, const PqReply *reply, gpointer query) {
    if (reply->status == PQ_OK)
        send_query(pq, query);
    else
        end_query(pq, reply, query);
}

static void open_session(AgentQuery *query) {
    query->reused = FALSE;
    pq_connect(json_text_at(query->args, "conninfo"),
               json_integer_value(json_at(query->args, "timeout")), on_session, query);
}

static void op_sql(Request *request, json_t *args) {
    if (!kept)
        kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pq_close);
    g_autofree char *wanted = session_key(args);
    g_autofree gpointer key = NULL;
    gpointer session = NULL;
    if (session_of(args) != SESSION_NEW)
        g_hash_table_steal_extended(kept, wanted, &key, &session);
    AgentQuery *query = g_new(AgentQuery, 1);
    *query = (AgentQuery){request, json_incref(args), session != NULL};
    if (session)
        send_query(session, query);
    else
        open_session(query);
}

typedef struct {
    Request *request;
    char *url;
    Http *http; /* its own, since a kept connection may have been cut meanwhile */
} Fetch;

static void on_fetched(const HttpReply *reply, const GError *failure, gpointer data) {
    g_autofree Fetch *fetch = data;
    g_autofree char *url = fetch->url;
    http_free(fetch->http);
    if (!reply) {
        agent_fail(fetch->request,
                   g_error_new(PGLAB_ERROR,
                               failure->code == ERROR_TIMEOUT ? ERROR_TIMEOUT : ERROR_FAILED,
                               "%s: %s", url, failure->message));
    } else if (reply->status >= 400) {
        agent_fail(fetch->request, g_error_new(PGLAB_ERROR, ERROR_FAILED, "%s answered %ld: %.300s",
                                               url, reply->status, reply->body));
    } else {
        json_t *parsed = json_loads(reply->body, 0, NULL);
        agent_reply(fetch->request, parsed ? parsed : json_text(reply->body));
    }
}

static void op_http(Request *request, json_t *args) {
    g_autofree char *body = json_at(args, "body") ? json_line(json_at(args, "body")) : NULL;
    Fetch *fetch = g_new(Fetch, 1);
    *fetch = (Fetch){request, g_strdup(json_text_at(args, "url")), http_new()};
    http_begin(fetch->http,
               &(HttpRequest){json_text_at(args, "method"), fetch->url, "application/json", body,
                              &(HttpCredentials){0}, json_integer_value(json_at(args, "timeout")),
                              (int)json_integer_value(json_at(args, "lines"))},
               on_fetched, fetch);
}

const AgentOp agent_io_ops[] = {
    {"write_file", op_write_file}, {"sql", op_sql}, {"http", op_http}, {0}};

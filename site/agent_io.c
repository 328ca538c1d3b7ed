/* The agent's operations on files, SQL and HTTP. */
#include <curl/curl.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/pq.h"
#include "site/agent.h"
#include "site/user.h"

enum { LONGEST_HTTP_REPLY = 16 << 20 };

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
} Query;

/* Idle sessions, by conninfo. */
static GHashTable *kept;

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

static void open_session(Query *query);

static void end_query(Pq *pq, const PqReply *reply, gpointer data) {
    Query *query = data;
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
    gboolean sound = reply->status == PQ_OK || reply->status == PQ_ERROR;
    if (sound && json_is_true(json_at(query->args, "keep")))
        g_hash_table_replace(kept, g_strdup(json_text_at(query->args, "conninfo")), pq);
    else
        pq_close(pq);
    json_decref(query->args);
    g_free(query);
}

static void send_query(Pq *pq, Query *query) {
    pq_send(pq, json_text_at(query->args, "sql"), NULL,
            json_integer_value(json_at(query->args, "timeout")), end_query, query);
}

static void on_session(Pq *pq, const PqReply *reply, gpointer query) {
    if (reply->status == PQ_OK)
        send_query(pq, query);
    else
        end_query(pq, reply, query);
}

static void open_session(Query *query) {
    query->reused = FALSE;
    pq_connect(json_text_at(query->args, "conninfo"),
               json_integer_value(json_at(query->args, "timeout")), on_session, query);
}

static void op_sql(Request *request, json_t *args) {
    if (!kept)
        kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pq_close);
    g_autofree gpointer key = NULL;
    gpointer session = NULL;
    if (json_is_true(json_at(args, "keep")))
        g_hash_table_steal_extended(kept, json_text_at(args, "conninfo"), &key, &session);
    Query *query = g_new(Query, 1);
    *query = (Query){request, json_incref(args), session != NULL};
    if (session)
        send_query(session, query);
    else
        open_session(query);
}

typedef struct {
    GString *text;
    json_int_t lines_left; /* of a stream; otherwise 0 */
    gboolean complete;
} Body;

static size_t collect(const char *bytes, size_t size, size_t count, Body *body) {
    g_string_append_len(body->text, bytes, (gssize)(size * count));
    for (size_t i = 0; body->lines_left && i < size * count; i++)
        body->complete = bytes[i] == '\n' && --body->lines_left == 0;
    return body->complete || body->text->len > LONGEST_HTTP_REPLY ? 0 : size * count;
}

static void fetch(GTask *task, gpointer source G_GNUC_UNUSED, gpointer args,
                  GCancellable *cancel G_GNUC_UNUSED) {
    g_autoptr(GString) body = g_string_new(NULL);
    Body received = {body, json_integer_value(json_at(args, "lines")), FALSE};
    g_autofree char *sent = json_at(args, "body") ? json_line(json_at(args, "body")) : NULL;
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, json_text_at(args, "url"));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, json_text_at(args, "method"));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)json_integer_value(json_at(args, "timeout")) / 1000);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &received);
    if (sent)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, sent);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);

    if (code != CURLE_OK && !received.complete) {
        g_task_return_new_error(task, PGLAB_ERROR,
                                code == CURLE_OPERATION_TIMEDOUT ? ERROR_TIMEOUT : ERROR_FAILED,
                                "%s: %s", json_text_at(args, "url"), curl_easy_strerror(code));
    } else if (status >= 400) {
        g_task_return_new_error(task, PGLAB_ERROR, ERROR_FAILED, "%s answered %ld: %.300s",
                                json_text_at(args, "url"), status, body->str);
    } else {
        json_t *parsed = json_loads(body->str, 0, NULL);
        g_task_return_pointer(task, parsed ? parsed : json_text(body->str), NULL);
    }
}

static void on_fetched(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer request) {
    GError *error = NULL;
    json_t *body = g_task_propagate_pointer(G_TASK(result), &error);
    if (body)
        agent_reply(request, body);
    else
        agent_fail(request, error);
}

static void op_http(Request *request, json_t *args) {
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_fetched, request);
    g_task_set_task_data(task, json_incref(args), (GDestroyNotify)json_decref);
    g_task_run_in_thread(task, fetch);
}

const AgentOp agent_io_ops[] = {
    {"write_file", op_write_file}, {"sql", op_sql}, {"http", op_http}, {0}};

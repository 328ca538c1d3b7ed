/* Watches for a moment on this node, and stops the node's programs when it comes. */
#include "common/loop.h"
#include "common/pq.h"
#include "nemesis/agent/ops.h"
#include "site/service.h"

#define POLL MILLIS(10)
#define PATIENCE SECONDS(3)

static struct {
    Request *request; /* NULL unless it is armed */
    json_t *order;
    GRegex *pattern;
    Pq *pq;
    gboolean reused; /* the session has answered before */
    guint timer;
    Micros asked;  /* the present question */
    Micros denied; /* the last one whose answer was not the wanted one, or 0 */
    char *last;    /* that answer */
} armed;

static void stop_watching(void) {
    services_listen(NULL);
    loop_cancel(&armed.timer);
    g_clear_pointer(&armed.pq, pq_close);
    g_clear_pointer(&armed.pattern, g_regex_unref);
    g_clear_pointer(&armed.order, json_decref);
}

static void fire(Micros moment, const char *seen) {
    Micros stopped = signals_hold_node();
    agent_reply(g_steal_pointer(&armed.request),
                agent_result_struck(json_pack("{s:o}", "seen", json_text(seen)), moment, stopped));
    stop_watching();
}

static void on_log_line(const char *line) {
    Micros moment = clock_now();
    if (g_regex_match(armed.pattern, line, 0, NULL))
        fire(moment, line);
}

static gboolean ask(gpointer unused);

/* The moment lies after the last question that was denied, so the delay is never understated. An
 * order with a word for silence watches a role, which must change. */
static void take_answer(const char *answer) {
    gboolean wanted = g_str_equal(answer, json_text_at(armed.order, "wanted"));
    if (wanted && (armed.denied || !json_at(armed.order, "unanswered"))) {
        fire(armed.denied ?: armed.asked, answer);
        return;
    }
    if (!wanted)
        armed.denied = armed.asked;
    g_free(armed.last);
    armed.last = g_strdup(answer);
    armed.timer = loop_after(clock_until_beat(POLL, 0), ask, NULL);
}

static void on_reply(Pq *pq, const PqReply *reply, gpointer unused G_GNUC_UNUSED) {
    const PGresult *rows = pq_last(reply);
    if (reply->status == PQ_OK && !rows) {
        pq_send(pq, json_text_at(armed.order, "sql"), NULL, PATIENCE, on_reply, NULL);
        return;
    }
    if (reply->status == PQ_OK) {
        take_answer(PQntuples(rows) && PQnfields(rows) ? PQgetvalue(rows, 0, 0) : "no rows");
        return;
    }
    g_autofree char *answer = g_strdup(json_text_at(armed.order, "unanswered") ?: reply->error);
    /* A session can be ended while its server goes on. */
    gboolean again = armed.reused && !reply->timed_out && reply->status != PQ_ERROR;
    if (reply->status != PQ_ERROR)
        g_clear_pointer(&armed.pq, pq_close);
    if (again)
        ask(NULL);
    else
        take_answer(answer);
}

static gboolean ask(gpointer unused G_GNUC_UNUSED) {
    armed.timer = 0;
    armed.asked = clock_now();
    armed.reused = armed.pq != NULL;
    if (armed.pq)
        pq_send(armed.pq, json_text_at(armed.order, "sql"), NULL, PATIENCE, on_reply, NULL);
    else
        armed.pq = pq_connect(json_text_at(armed.order, "conninfo"), PATIENCE, on_reply, NULL);
    return G_SOURCE_REMOVE;
}

/* With no condition it fires at once. */
static void arm(Request *request, json_t *args) {
    if (armed.request || !agent_owns_node()) {
        agent_fail(request, g_error_new(PGLAB_ERROR, ERROR_FAILED, "no trigger can be set here"));
        return;
    }
    armed.request = request;
    armed.order = json_incref(args);
    armed.denied = 0;
    if (json_text_at(args, "log")) {
        armed.pattern = g_regex_new(json_text_at(args, "log"), G_REGEX_RAW, 0, NULL);
        services_listen(on_log_line);
    } else if (json_text_at(args, "sql")) {
        ask(NULL);
    } else {
        fire(clock_now(), NULL);
    }
}

static void release(Request *request, json_t *args G_GNUC_UNUSED) {
    signals_release_node();
    stop_watching();
    if (armed.request)
        agent_reply(g_steal_pointer(&armed.request), NULL);
    g_autofree char *last = g_steal_pointer(&armed.last);
    agent_reply(request, json_pack("{s:o}", "last", json_text(last)));
}

const AgentOp trigger_ops[] = {{"trigger", arm}, {"trigger_release", release}, {0}};

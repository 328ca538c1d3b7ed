#include "site/channel.h"

#include "common/debug_trace.h"
#include "common/error.h"
#include "common/loop.h"

struct AgentChannel {
    GSubprocess *process;
    Wire *wire;
    Tunnels *tunnels;
    GHashTable *calls; /* those not yet answered */
    int last_id;
    gboolean ended;
    NodeSink sink;
    gpointer sink_data;
};

struct Call {
    Node *node;
    int id;
    char what[80]; /* for the trace */
    Micros began;
    gboolean answered;
    json_t *reply; /* NULL if the agent went away */
    CallDone done;
    gpointer data;
    guint timer;
    Micros timeout;
};

static void end_call(Call *call, const char *outcome) {
    debug_trace("call %s %s: %.1f ms, %s", call->node->name, call->what,
                (double)(clock_now() - call->began) / 1000, outcome);
    if (!call->answered)
        g_hash_table_remove(call->node->channel->calls, GINT_TO_POINTER(call->id));
    loop_cancel(&call->timer);
    json_decref(call->reply);
    g_free(call);
}

void call_forget(Call *call) {
    end_call(call, "not waited for");
}

/* Ends a call whose time is up, answered or not. */
static json_t *take_result(Call *call, GError **error) {
    json_t *result = json_incref(json_at(call->reply, "result"));
    if (result) {
        end_call(call, "ok");
        return result;
    }
    GError *failure = NULL;
    if (!call->answered)
        error_set(&failure, ERROR_TIMEOUT, "no answer in %g s", IN_SECONDS(call->timeout));
    else if (!call->reply)
        error_set(&failure, ERROR_FAILED, "its agent has died");
    else
        error_set(&failure, (ErrorKind)json_integer_value(json_at(call->reply, "kind")), "%s",
                  json_text_at(call->reply, "error"));
    error_context(&failure, "%s", call->node->name);
    end_call(call, failure->message);
    g_propagate_error(error, failure);
    return NULL;
}

static gboolean deliver(gpointer data) {
    Call *call = data;
    CallDone done = call->done;
    gpointer done_data = call->data;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = take_result(call, &error);
    done(result, error, done_data);
    return G_SOURCE_REMOVE;
}

static void settle(Call *call, json_t *reply) {
    call->answered = TRUE;
    call->reply = json_incref(reply);
    if (call->done)
        deliver(call);
}

/* One at a time, since a callback may forget other calls. */
static void abandon_calls(AgentChannel *channel) {
    while (g_hash_table_size(channel->calls)) {
        GHashTableIter first;
        gpointer call = NULL;
        g_hash_table_iter_init(&first, channel->calls);
        g_hash_table_iter_next(&first, NULL, &call);
        g_hash_table_iter_remove(&first);
        settle(call, NULL);
    }
}

static void on_reply(AgentChannel *channel, const char *text) {
    g_autoptr(json_t) reply = json_loads(text, 0, NULL);
    gpointer call = NULL;
    if (g_hash_table_steal_extended(
            channel->calls, GINT_TO_POINTER(json_integer_value(json_at(reply, "id"))), NULL, &call))
        settle(call, reply);
}

static void on_line(char *line, size_t length, gpointer data) {
    AgentChannel *channel = data;
    char *tab = NULL;
    if (!line) {
        channel->ended = TRUE;
        abandon_calls(channel);
    } else if (line[0] == LINE_APPEND && (tab = memchr(line, '\t', length))) {
        *tab++ = '\0';
        if (channel->sink)
            channel->sink(line + 1, tab, line + length - tab, channel->sink_data);
    } else if (line[0] == LINE_REPLY) {
        on_reply(channel, line + 1);
    } else if (line[0] == LINE_TUNNEL) {
        tunnels_receive(channel->tunnels, line + 1);
    }
}

/* Of the arguments only a program's or a file's name is shown: the others may hold passwords. */
static void describe_call(Call *call, const char *op, const json_t *args) {
    const char *subject =
        json_string_value(json_array_get(json_at(args, "argv"), 0)) ?: json_text_at(args, "path");
    g_snprintf(call->what, sizeof call->what, "%s%s%s", op, subject ? " " : "", subject ?: "");
}

Call *node_begin(Node *node, const char *op, json_t *args) {
    g_assert(node && op && (!args || json_is_object(args)));
    AgentChannel *channel = node->channel;
    Call *call = g_new(Call, 1);
    *call = (Call){.node = node, .began = clock_now()};
    describe_call(call, op, args);
    if (!channel || channel->ended) {
        call->answered = TRUE;
        json_decref(args);
        return call;
    }
    call->id = ++channel->last_id;
    g_hash_table_insert(channel->calls, GINT_TO_POINTER(call->id), call);
    protocol_send(
        channel->wire, LINE_CALL,
        json_pack("{si ss so}", "id", call->id, "op", op, "args", args ? args : json_object()));
    return call;
}

void call_then(Call *call, Micros timeout, CallDone done, gpointer data) {
    g_assert(done && !call->done);
    call->done = done;
    call->data = data;
    call->timeout = timeout;
    call->timer = loop_after(call->answered ? 0 : timeout, deliver, call);
}

json_t *call_finish(Call *call, Micros timeout, GError **error) {
    g_assert(!call->done);
    call->timeout = timeout;
    if (loop_wait(&call->answered, timeout, NULL) || !loop_interrupted())
        return take_result(call, error);
    call_forget(call);
    error_set(error, ERROR_INTERRUPTED, "interrupted");
    return NULL;
}

gboolean calls_finish(GPtrArray *calls, Micros timeout, GError **error) {
    Micros deadline = clock_now() + timeout;
    gboolean ok = TRUE;
    for (guint i = 0; i < calls->len; i++) {
        g_autoptr(json_t) result =
            call_finish(calls->pdata[i], deadline - clock_now(), ok ? error : NULL);
        ok &= result != NULL;
    }
    g_ptr_array_set_size(calls, 0);
    return ok;
}

Tunnels *channel_tunnels(const Node *node) {
    return node->channel->tunnels;
}

gboolean channel_open(Node *node, int in, int out, NodeSink sink, gpointer data, GError **error) {
    g_assert(!node->channel);
    AgentChannel *channel = node->channel = g_new(AgentChannel, 1);
    *channel = (AgentChannel){.wire = wire_new(in, out, TRUE, on_line, channel),
                              .calls = g_hash_table_new(NULL, NULL),
                              .sink = sink,
                              .sink_data = data};
    channel->tunnels = tunnels_new(channel->wire);

    Micros before = clock_now();
    g_autoptr(json_t) greeting = node_call(
        node, "hello",
        json_pack("{ss sI}", "node", node->name, "clock_offset", (json_int_t)clock_offset()),
        SECONDS(60), error);
    if (!greeting)
        return FALSE;
    /* Every proof of overlap rests on one clock. */
    Micros theirs = json_integer_value(json_at(greeting, "now"));
    return (theirs >= before && theirs <= clock_now()) ||
           error_set(error, ERROR_UNSUPPORTED,
                     "%s runs on another kernel than pglab, so they share no clock", node->name);
}

gboolean node_attach(Node *node, GSubprocess *agent, NodeSink sink, gpointer data, GError **error) {
    GInputStream *from = g_subprocess_get_stdout_pipe(agent);
    GOutputStream *to = g_subprocess_get_stdin_pipe(agent);
    int in = protocol_dup(from), out = protocol_dup(to);
    g_input_stream_close(from, NULL, NULL);
    g_output_stream_close(to, NULL, NULL);
    gboolean ok = channel_open(node, in, out, sink, data, error);
    node->channel->process = g_object_ref(agent);
    return ok;
}

static void on_exit_seen(GObject *process G_GNUC_UNUSED, GAsyncResult *result G_GNUC_UNUSED,
                         gpointer flag) {
    *(gboolean *)flag = TRUE;
}

void node_detach(Node *node) {
    g_autofree AgentChannel *channel = node->channel;
    if (!channel)
        return;
    on_line(NULL, 0, channel);
    node->channel = NULL;
    g_hash_table_unref(channel->calls);
    tunnels_free(channel->tunnels);
    wire_close(channel->wire);
    if (!channel->process)
        return;

    gboolean exited = FALSE;
    g_subprocess_wait_async(channel->process, NULL, on_exit_seen, &exited);
    if (!loop_wait(&exited, SECONDS(30), NULL))
        g_subprocess_force_exit(channel->process);
    while (!exited)
        loop_turn();
    g_object_unref(channel->process);
}

#include "workload/cdc/consumer.h"

#include "common/loop.h"
#include "common/pq.h"

/* It confirms, or tries to connect, this often. */
#define BEAT MILLIS(500)
#define CONNECT_TIMEOUT SECONDS(10)

/* A server that is busy with one large transaction answers only after half its wal_sender_timeout.
 */
#define SILENCE SECONDS(35)

const Field consumer_order_fields[] = {
    FIELD(ConsumerOrder, conninfo, "conninfo", TEXT),
    FIELD(ConsumerOrder, slot, "slot", TEXT),
    FIELD(ConsumerOrder, plugin, "plugin", CHOICE, .names = plugin_names),
    FIELD(ConsumerOrder, slot_kind, "slot_kind", CHOICE, .names = slot_kind_names),
    FIELD(ConsumerOrder, keeps_offset, "keeps_offset", BOOL),
    {0},
};

/* What holds for one connection only: a position may mean other WAL on the next server. */
typedef struct {
    Pq *pq;
    gboolean streaming, in_transaction;
    guint64 confirmed;
    Micros heard;
} StreamSession;

struct Consumer {
    ConsumerOrder order;
    LoadWriter *writer;
    StreamSession session;
    guint64 offset; /* the end of the last commit that had a row */
    gint64 mark;
    gboolean has_rows; /* the present transaction */
    char *error;
    guint timer;
};

static void end_session(Consumer *consumer) {
    g_clear_pointer(&consumer->session.pq, pq_close);
    consumer->session = (StreamSession){0};
}

static void fail(Consumer *consumer, const char *sqlstate, const char *message) {
    g_free(consumer->error);
    consumer->error = g_strndup(message, strcspn(message, "\n"));
    load_write(consumer->writer, (LoadRecord){.kind = LOAD_ERROR,
                                              .text = consumer->error,
                                              .sqlstate = *sqlstate ? sqlstate : NULL});
    end_session(consumer);
}

static void confirm(const StreamSession *session, gboolean wants_reply) {
    char bytes[MESSAGE_FEEDBACK_SIZE];
    message_feedback(session->confirmed, wants_reply, bytes);
    pq_copy_send(session->pq, bytes, sizeof bytes);
}

static void take_row(Consumer *consumer, const StreamMessage *message) {
    consumer->has_rows = TRUE;
    if (g_str_equal(message->client, CDC_MARK)) {
        consumer->mark = MAX(consumer->mark, message->seq);
        return;
    }
    g_autofree char *row = g_strdup_printf("%s-%" G_GINT64_FORMAT, message->client, message->seq);
    load_write(consumer->writer, (LoadRecord){.kind = LOAD_OK, .row = row});
}

static void on_data(const char *bytes, size_t length, gpointer data) {
    Consumer *consumer = data;
    StreamSession *session = &consumer->session;
    StreamMessage message = message_read(consumer->order.plugin, bytes, length);
    session->streaming = TRUE;
    session->heard = clock_now();
    if (message.kind == MESSAGE_ROW)
        take_row(consumer, &message);
    if (message.kind == MESSAGE_COMMIT && consumer->has_rows)
        consumer->offset = message.lsn;
    if (message.kind == MESSAGE_BEGIN || message.kind == MESSAGE_COMMIT) {
        session->in_transaction = message.kind == MESSAGE_BEGIN;
        consumer->has_rows = FALSE;
    }
    if (message.kind == MESSAGE_COMMIT ||
        (message.kind == MESSAGE_KEEPALIVE && !session->in_transaction))
        session->confirmed = MAX(session->confirmed, message.lsn);
    if (message.wants_reply)
        confirm(session, FALSE);
}

static void on_end(Pq *pq G_GNUC_UNUSED, const PqReply *reply, gpointer consumer) {
    fail(consumer, reply->sqlstate, reply->error ?: "the server ended the stream");
}

static void on_connected(Pq *pq, const PqReply *reply, gpointer data) {
    Consumer *consumer = data;
    const ConsumerOrder *order = &consumer->order;
    if (reply->status != PQ_OK) {
        on_end(pq, reply, consumer);
        return;
    }
    guint64 start = order->keeps_offset ? consumer->offset : 0;
    g_autofree char *command =
        g_strdup_printf("START_REPLICATION SLOT \"%s\" LOGICAL %X/%X%s", order->slot,
                        (guint32)(start >> 32), (guint32)start,
                        order->plugin == PLUGIN_PGOUTPUT
                            ? " (proto_version '1', publication_names '" CDC_PUBLICATION "')"
                            : "");
    pq_copy_both(pq, command, on_data, on_end, consumer);
}

static gboolean on_beat(gpointer data) {
    Consumer *consumer = data;
    StreamSession *session = &consumer->session;
    if (!session->pq) {
        session->heard = clock_now();
        session->pq = pq_connect(consumer->order.conninfo, CONNECT_TIMEOUT, on_connected, consumer);
    } else if (clock_now() - session->heard > SILENCE) {
        fail(consumer, "", "the server went silent");
    } else if (session->streaming) {
        confirm(session, clock_now() - session->heard > BEAT);
    }
    return G_SOURCE_CONTINUE;
}

Consumer *consumer_start(const ConsumerOrder *order, LoadWriter *writer) {
    Consumer *consumer = g_new(Consumer, 1);
    *consumer = (Consumer){
        .order = *order, .writer = writer, .timer = loop_on_beat(BEAT, on_beat, consumer)};
    load_write(writer, (LoadRecord){.kind = LOAD_START,
                                    .slot = order->slot,
                                    .slot_kind = order->slot_kind,
                                    .keeps_offset = order->keeps_offset});
    on_beat(consumer);
    return consumer;
}

gint64 consumer_mark(const Consumer *consumer) {
    return consumer->mark;
}

const char *consumer_error(const Consumer *consumer) {
    return consumer->error;
}

void consumer_stop(Consumer *consumer, StreamEnd end) {
    loop_cancel(&consumer->timer);
    end_session(consumer);
    load_write(consumer->writer,
               (LoadRecord){.kind = LOAD_STOP, .end = end, .text = consumer->error});
    g_free(consumer->error);
    g_free(consumer);
}

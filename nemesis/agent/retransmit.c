#include "nemesis/agent/retransmit.h"

#include <netinet/tcp.h>

#include "site/time/backoff.h"

/* Lost packets that come again together. */
typedef struct {
    GQueue packets;
    Backoff backoff;
    Micros early; /* a fast retransmit, besides the backoff; or 0 */
    Micros due;   /* the first try that no cut is known to stop */
} Lost;

/* It exists only while there is something to remember. */
typedef struct {
    Connection connection;
    Lost data;
    guint32 data_end;
    gboolean connects; /* the data is a SYN without an ACK */
    gboolean closed;   /* the data ends in a FIN */
    gboolean given_up; /* by the sender, though its kernel goes on */
    /* The latest ACK or reset, which this node's own retransmission would draw again. */
    Lost reply;
    Micros unanswered_since; /* this node's sending; or 0 */
    Micros ack_owed_since;   /* for data that came while a cut was expected; or 0 */
    GQueue unsent;           /* what it has sent after its time-out */
    Micros due;
    GSequenceIter *timer;
} Flow;

struct Retransmitter {
    RetransmitLinks links;
    GHashTable *flows;
    GSequence *timers;
    gboolean expects_cut;
};

static guint hash_connection(gconstpointer key) {
    const Connection *connection = key;
    return ((guint)connection->peer_port << 16 | connection->own_port) + connection->peer;
}

static gboolean same_connection(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Connection)) == 0;
}

Retransmitter *retransmit_new(const RetransmitLinks *links) {
    Retransmitter model = {*links,
                           g_hash_table_new_full(hash_connection, same_connection, NULL, g_free),
                           g_sequence_new(NULL), FALSE};
    return g_memdup2(&model, sizeof model);
}

static void decide_all(Retransmitter *model, GQueue *packets, gboolean pass) {
    while (packets->length)
        model->links.verdict(g_queue_pop_head(packets), pass);
}

/* The sender has been heard from, so this node sends again. */
static void answer(Retransmitter *model, Flow *flow, gboolean with_reply) {
    decide_all(model, &flow->reply.packets, with_reply);
    decide_all(model, &flow->unsent, TRUE);
    flow->unanswered_since = 0;
}

static void forget_data(Retransmitter *model, Flow *flow) {
    decide_all(model, &flow->data.packets, FALSE);
    flow->given_up = FALSE;
}

void retransmit_free(Retransmitter *model) {
    g_autoptr(GList) flows = g_hash_table_get_values(model->flows);
    for (GList *flow = flows; flow; flow = flow->next) {
        forget_data(model, flow->data);
        answer(model, flow->data, FALSE);
    }
    g_hash_table_unref(model->flows);
    g_sequence_free(model->timers);
    g_free(model);
}

static Flow *flow_of(Retransmitter *model, const Connection *connection) {
    Flow *flow = g_hash_table_lookup(model->flows, connection);
    if (!flow) {
        flow = g_new0(Flow, 1);
        flow->connection = *connection;
        g_hash_table_insert(model->flows, &flow->connection, flow);
    }
    return flow;
}

static gboolean is_over(const Flow *flow, const Lost *lost, const Backoff *backoff) {
    return backoff_is_over(backoff, lost == &flow->data && flow->closed);
}

/* Tries that a cut stops get no timer, so they are counted afterwards. */
static void catch_up(Flow *flow, Lost *lost, Micros now) {
    while (lost->packets.length && lost->backoff.at < MIN(now, lost->due) &&
           !is_over(flow, lost, &lost->backoff))
        backoff_advance(&lost->backoff);
}

static Micros next_try(Retransmitter *model, Flow *flow, Lost *lost) {
    if (!lost->packets.length)
        return G_MAXINT64;
    Backoff ahead = lost->backoff;
    while (!is_over(flow, lost, &ahead) && model->links.is_cut(&flow->connection, ahead.at))
        backoff_advance(&ahead);
    lost->due = ahead.at;
    return lost->early ? MIN(lost->early, lost->due) : lost->due;
}

static int compare_due(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data) {
    const Flow *first = a, *second = b;
    return (first->due > second->due) - (first->due < second->due);
}

/* After any change to a flow, which it may free. */
static void settle(Retransmitter *model, Flow *flow) {
    g_clear_pointer(&flow->timer, g_sequence_remove);
    Micros data = next_try(model, flow, &flow->data), reply = next_try(model, flow, &flow->reply);
    flow->due = MIN(data, reply);
    if (flow->due != G_MAXINT64)
        flow->timer = g_sequence_insert_sorted(model->timers, flow, compare_due, NULL);
    else if (!flow->given_up && !flow->unanswered_since && !flow->ack_owed_since)
        g_hash_table_remove(model->flows, &flow->connection);
}

static gboolean gets_through(Retransmitter *model, const Flow *flow, const Lost *kind,
                             Micros time) {
    const Connection *connection = &flow->connection;
    return !model->links.is_cut(connection, time) && !model->links.loses(connection) &&
           !(kind == &flow->data && flow->connects && model->links.is_full(connection));
}

static void start_backoff(Retransmitter *model, Flow *flow, Lost *lost, gboolean syn, Micros now) {
    lost->backoff = syn ? backoff_for_syn(now)
                        : backoff_for_data(now, model->links.round_trip(&flow->connection));
    lost->early = 0;
}

/* A later segment has got through, and its acknowledgement will tell the sender of the gap. */
static void retransmit_fast(Retransmitter *model, Flow *flow, Micros sent) {
    if (!flow->data.early && !model->links.loses(&flow->connection))
        flow->data.early =
            backoff_timer_end(sent + model->links.round_trip(&flow->connection), MILLIS(2));
}

static void arrive_data(Retransmitter *model, Flow *flow, const Segment *segment, gpointer packet,
                        Micros now) {
    Lost *data = &flow->data;
    guint32 end = segment->sequence + segment->length;
    gboolean syn = (segment->flags & TH_SYN) != 0;
    if (syn && end != flow->data_end)
        forget_data(model, flow);
    gboolean holds = data->packets.length > 0;
    if (flow->given_up || (holds && (gint32)(end - flow->data_end) <= 0)) {
        model->links.verdict(packet, FALSE);
        return;
    }
    flow->data_end = end;
    flow->connects = syn && !(segment->flags & TH_ACK);
    flow->closed = (segment->flags & TH_FIN) != 0;
    catch_up(flow, data, now);
    if (!(holds && backoff_has_timed_out(&data->backoff)) && gets_through(model, flow, data, now)) {
        model->links.verdict(packet, TRUE);
        answer(model, flow, FALSE);
        if (holds)
            retransmit_fast(model, flow, now);
        return;
    }
    g_queue_push_tail(&data->packets, packet);
    if (!holds) {
        start_backoff(model, flow, data, syn, now);
    } else if (!data->backoff.tries) {
        /* With more than one segment out, the tail loss probe does not allow for a delayed ACK. */
        Micros probe =
            backoff_timer_end(now, 2 * model->links.round_trip(&flow->connection) + MILLIS(2));
        data->backoff.at = MIN(data->backoff.at, probe);
    }
}

/* A reset that answers a segment bears no ACK, or else sequence number 0 for a SYN. Any other is
 * sent once, unasked. */
static void arrive_reply(Retransmitter *model, Flow *flow, const Segment *segment, gpointer packet,
                         Micros now) {
    gboolean reset = (segment->flags & TH_RST) != 0, acks = (segment->flags & TH_ACK) != 0;
    gboolean refuses = reset && acks && !segment->sequence;
    if (reset)
        forget_data(model, flow);
    if (gets_through(model, flow, &flow->reply, now)) {
        model->links.verdict(packet, TRUE);
        answer(model, flow, FALSE);
    } else if (reset && acks && !refuses) {
        model->links.verdict(packet, FALSE);
        answer(model, flow, FALSE);
    } else {
        if (!flow->reply.packets.length)
            start_backoff(model, flow, &flow->reply, refuses, now);
        decide_all(model, &flow->reply.packets, FALSE);
        g_queue_push_tail(&flow->reply.packets, packet);
    }
}

void retransmit_arriving(Retransmitter *model, const Segment *segment, gpointer packet,
                         Micros now) {
    Flow *flow = flow_of(model, &segment->connection);
    /* A bare ACK shows that this node has sent data since, which bore its own ACK. */
    gboolean is_plain_data = segment->length && !(segment->flags & (TH_SYN | TH_FIN | TH_RST));
    flow->ack_owed_since = model->expects_cut && is_plain_data ? now : 0;
    if (segment->length && !(segment->flags & TH_RST))
        arrive_data(model, flow, segment, packet, now);
    else
        arrive_reply(model, flow, segment, packet, now);
    settle(model, flow);
}

void retransmit_leaving(Retransmitter *model, const Segment *segment, gpointer packet, Micros now) {
    Flow *flow = flow_of(model, &segment->connection);
    gboolean is_data = segment->length && !(segment->flags & (TH_SYN | TH_RST));
    if (segment->flags & TH_RST) {
        decide_all(model, &flow->unsent, FALSE);
        answer(model, flow, FALSE);
    } else if (is_data && !flow->unanswered_since && model->links.is_cut(&flow->connection, now)) {
        /* The ACK that this draws starts its own backoff. */
        decide_all(model, &flow->reply.packets, FALSE);
        flow->unanswered_since = now;
    }
    catch_up(flow, &flow->reply, now);
    if (is_data && flow->unanswered_since && flow->reply.packets.length &&
        backoff_has_timed_out(&flow->reply.backoff))
        g_queue_push_tail(&flow->unsent, packet);
    else
        model->links.verdict(packet, TRUE);
    settle(model, flow);
}

/* The first segment has got through, so the sender repeats the others, each at the same risk. */
static void deliver_data(Retransmitter *model, Flow *flow, Micros now) {
    GQueue *packets = &flow->data.packets;
    gboolean overtaken = FALSE;
    model->links.verdict(g_queue_pop_head(packets), TRUE);
    for (guint left = packets->length, kept = 0; left; left--) {
        gpointer packet = g_queue_pop_head(packets);
        if (model->links.loses(&flow->connection)) {
            g_queue_push_tail(packets, packet);
            kept++;
        } else {
            model->links.verdict(packet, TRUE);
            overtaken |= kept > 0;
        }
    }
    start_backoff(model, flow, &flow->data, FALSE, now);
    if (overtaken)
        retransmit_fast(model, flow, now);
}

static void try_again(Retransmitter *model, Flow *flow, Lost *lost) {
    Micros now = flow->due;
    gboolean early = lost->early == now;
    if (!lost->packets.length || (!early && lost->due != now))
        return;
    lost->early = 0;
    catch_up(flow, lost, now);
    if (!early && is_over(flow, lost, &lost->backoff)) {
        flow->given_up |= lost == &flow->data && lost->backoff.rto;
        decide_all(model, &lost->packets, FALSE);
        if (lost == &flow->reply)
            answer(model, flow, FALSE);
    } else if (gets_through(model, flow, lost, now)) {
        if (lost == &flow->data)
            deliver_data(model, flow, now);
        answer(model, flow, TRUE);
    } else if (!early) {
        backoff_advance(&lost->backoff);
    }
}

gboolean retransmit_is_idle(const Retransmitter *model) {
    return !g_hash_table_size(model->flows);
}

Micros retransmit_run(Retransmitter *model, Micros now) {
    while (!g_sequence_is_empty(model->timers)) {
        Flow *flow = g_sequence_get(g_sequence_get_begin_iter(model->timers));
        if (flow->due > now)
            return flow->due;
        try_again(model, flow, &flow->data);
        try_again(model, flow, &flow->reply);
        settle(model, flow);
    }
    return 0;
}

void retransmit_expect_cut(Retransmitter *model) {
    model->expects_cut = TRUE;
}

static void lose_delayed_ack(Retransmitter *model, Flow *flow, Micros now) {
    Micros sent = flow->ack_owed_since;
    flow->ack_owed_since = 0;
    if (!sent || now - sent > DELAYED_ACK || flow->data.packets.length ||
        !model->links.is_cut(&flow->connection, now))
        return;
    g_queue_push_tail(&flow->data.packets, NULL);
    start_backoff(model, flow, &flow->data, FALSE, sent);
}

void retransmit_cuts_changed(Retransmitter *model, Micros now) {
    g_autoptr(GList) flows = g_hash_table_get_values(model->flows);
    for (GList *item = flows; item; item = item->next) {
        Flow *flow = item->data;
        lose_delayed_ack(model, flow, now);
        catch_up(flow, &flow->data, now);
        catch_up(flow, &flow->reply, now);
        settle(model, flow);
    }
    model->expects_cut = FALSE;
}

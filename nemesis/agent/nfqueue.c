/* It works on arriving packets, which are as they were on the wire: a copy can be sent in again
 * without confusing address translation, and no sender is slowed by its packets being held. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include <libnetfilter_queue/libnetfilter_queue.h>
#include <linux/netfilter.h>

#include "common/loop.h"
#include "common/skip.h"
#include "nemesis/agent/degrade.h"
#include "nemesis/agent/listeners.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/retransmit.h"
#include "nemesis/agent/rules.h"
#include "nemesis/impairment.h"

enum { WHOLE_PACKET = 0xffff, READS_AT_ONCE = 64 };

typedef struct {
    gboolean degraded;
    Impairment impairment;
    Micros busy_until; /* at its rate */
} Peer;

typedef struct {
    Micros due;
    guint64 order;
    struct nfq_q_handle *queue;
    guint32 id;
    Peer *peer; /* NULL if it is leaving */
    gint64 bytes;
    GBytes *copy; /* to be delivered as well */
} HeldPacket;

/* For all that follows. */
static GMutex lock;
static Peer peers[RULES_ANYONE + 1];

static struct {
    struct nfq_handle *handle;
    GSequence *held;
    GRand *random;
    guint64 arrivals;
    int raw4, raw6;
} line;

/* Only in a lab that skips. */
static struct {
    Retransmitter *model;
    json_t *cuts;
    GSourceFunc when_idle;
    int changed; /* wakes the thread */
} timed;

static gboolean is_ipv6(const guint8 *packet) {
    return packet[0] >> 4 == 6;
}

static gint64 size_on_wire(const guint8 *packet) {
    enum { ETHERNET_HEADER = 14 };
    if (is_ipv6(packet))
        return ETHERNET_HEADER + (gint64)sizeof(struct ip6_hdr) + (packet[4] << 8 | packet[5]);
    return ETHERNET_HEADER + (packet[2] << 8 | packet[3]);
}

static void send_copy(GBytes *copy) {
    gsize size = 0;
    const guint8 *packet = g_bytes_get_data(copy, &size);
    if (is_ipv6(packet)) {
        struct sockaddr_in6 to = {.sin6_family = AF_INET6};
        memcpy(&to.sin6_addr, packet + offsetof(struct ip6_hdr, ip6_dst), sizeof to.sin6_addr);
        sendto(line.raw6, packet, size, MSG_DONTWAIT, (struct sockaddr *)&to, sizeof to);
    } else {
        struct sockaddr_in to = {.sin_family = AF_INET};
        memcpy(&to.sin_addr, packet + offsetof(struct iphdr, daddr), sizeof to.sin_addr);
        sendto(line.raw4, packet, size, MSG_DONTWAIT, (struct sockaddr *)&to, sizeof to);
    }
}

static gboolean happens(double chance) {
    return chance > 0 && g_rand_double(line.random) < chance;
}

static Micros due_time(Peer *peer, gint64 bytes) {
    const Impairment *impairment = &peer->impairment;
    Micros now = clock_now();
    if (happens(impairment->reorder))
        return now;
    peer->busy_until = MAX(now, peer->busy_until) + impairment_transmit_time(impairment, bytes);
    return peer->busy_until + impairment->delay +
           (Micros)(g_rand_double_range(line.random, -1, 1) * (double)impairment->jitter);
}

static int compare_held(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data) {
    const HeldPacket *first = a, *second = b;
    if (first->due != second->due)
        return first->due < second->due ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

static void deliver(HeldPacket *held) {
    nfq_set_verdict(held->queue, held->id, NF_ACCEPT, 0, NULL);
    if (held->copy)
        send_copy(held->copy);
}

static void held_free(HeldPacket *held) {
    g_bytes_unref(held->copy);
    g_free(held);
}

static void decide(gpointer packet, gboolean passes) {
    HeldPacket *held = packet;
    if (!held)
        return;
    if (passes && held->peer && held->peer->degraded) {
        held->due = due_time(held->peer, held->bytes);
        held->order = line.arrivals++;
        g_sequence_insert_sorted(line.held, held, compare_held, NULL);
        return;
    }
    if (passes)
        deliver(held);
    else
        nfq_set_verdict(held->queue, held->id, NF_DROP, 0, NULL);
    held_free(held);
}

static int on_packet(struct nfq_q_handle *queue, G_GNUC_UNUSED struct nfgenmsg *message,
                     struct nfq_data *data, void *number) {
    guint from = GPOINTER_TO_UINT(number) == RULES_SYN_QUEUE
                     ? RULES_ANYONE
                     : GPOINTER_TO_UINT(number) % RULES_QUEUES_IN_RANGE;
    RulesRange range = GPOINTER_TO_UINT(number) / RULES_QUEUES_IN_RANGE;
    const struct nfqnl_msg_packet_hdr *header = nfq_get_msg_packet_hdr(data);
    guint8 *packet = NULL;
    int length = nfq_get_payload(data, &packet);
    if (length < (int)sizeof(struct iphdr))
        return nfq_set_verdict(queue, ntohl(header->packet_id), NF_DROP, 0, NULL);
    gboolean leaving = timed.model && header->hook == NF_INET_POST_ROUTING;
    HeldPacket *held = g_new(HeldPacket, 1);
    *held = (HeldPacket){.queue = queue,
                         .id = ntohl(header->packet_id),
                         .peer = leaving ? NULL : &peers[from],
                         .bytes = size_on_wire(packet)};
    if (range == RULES_DUPLICATED && happens(peers[from].impairment.duplicate))
        held->copy = g_bytes_new(packet, (gsize)length);
    Segment segment;
    if (!timed.model || !segment_parse(packet, (gsize)length, from, leaving, &segment))
        decide(held, !happens(peers[from].impairment.loss));
    else if (leaving)
        retransmit_leaving(timed.model, &segment, held, clock_now());
    else
        retransmit_arriving(timed.model, &segment, held, clock_now());
    return 0;
}

static gboolean is_cut(const Connection *connection, Micros time) {
    return rules_drop(timed.cuts, connection, time);
}

static gboolean loses(const Connection *connection) {
    return happens(peers[connection->peer].impairment.loss);
}

static gboolean is_full(const Connection *connection) {
    return listener_is_full(connection->own_port);
}

/* The way back is taken to be as slow. */
static Micros round_trip(const Connection *connection) {
    return 2 * peers[connection->peer].impairment.delay;
}

/* Returns when the next packet is due; 0 if none is. */
static Micros release_due(void) {
    Micros retry = timed.model ? retransmit_run(timed.model, clock_now()) : 0;
    if (timed.when_idle && retransmit_is_idle(timed.model))
        loop_after(0, g_steal_pointer(&timed.when_idle), NULL);
    while (!g_sequence_is_empty(line.held)) {
        GSequenceIter *first = g_sequence_get_begin_iter(line.held);
        HeldPacket *held = g_sequence_get(first);
        if (held->due > clock_now())
            return retry ? MIN(retry, held->due) : held->due;
        deliver(held);
        g_sequence_remove(first);
    }
    return retry;
}

static gpointer serve(G_GNUC_UNUSED gpointer data) {
    static _Alignas(8) char buffer[2 * WHOLE_PACKET];
    struct pollfd sources[] = {{.fd = nfq_fd(line.handle), .events = POLLIN},
                               {.fd = timed.model ? timed.changed : -1, .events = POLLIN}};
    prctl(PR_SET_TIMERSLACK, 1);
    for (;;) {
        g_mutex_lock(&lock);
        for (int i = 0; i < READS_AT_ONCE; i++) {
            ssize_t length = recv(sources[0].fd, buffer, sizeof buffer, MSG_DONTWAIT);
            if (length <= 0)
                break;
            nfq_handle_packet(line.handle, buffer, (int)length);
        }
        Micros due = release_due(), wait = due - clock_now();
        g_mutex_unlock(&lock);
        wait = MAX(wait, 0);
        struct timespec timeout = {wait / G_USEC_PER_SEC, wait % G_USEC_PER_SEC * 1000};
        eventfd_t changes = 0;
        if (ppoll(sources, G_N_ELEMENTS(sources), due ? &timeout : NULL, NULL) > 0 &&
            sources[1].revents)
            eventfd_read(timed.changed, &changes);
    }
    return NULL;
}

/* TCP that is only timed need not be cut into packets of the wire's size. */
static gboolean bind_queues(struct nfq_handle *handle, GError **error) {
    guint count = skip_has_keeper() ? RULES_SYN_QUEUE + 1 : RULES_TIMED * RULES_QUEUES_IN_RANGE;
    for (guint i = 0; i < count; i++) {
        RulesRange range = MIN(i / RULES_QUEUES_IN_RANGE, RULES_TIMED);
        struct nfq_q_handle *queue =
            nfq_create_queue(handle, RULES_FIRST_QUEUE + i, on_packet, GUINT_TO_POINTER(i));
        unsigned copied = range == RULES_DUPLICATED ? WHOLE_PACKET : SEGMENT_HEADERS;
        guint32 room = range == RULES_TIMED ? G_MAXINT32 : IMPAIRMENT_MAX_HELD;
        if (!queue || nfq_set_mode(queue, NFQNL_COPY_PACKET, copied) < 0 ||
            nfq_set_queue_maxlen(queue, room) < 0 ||
            (range == RULES_TIMED &&
             nfq_set_queue_flags(queue, NFQA_CFG_F_GSO, NFQA_CFG_F_GSO) < 0))
            return error_from_errno(error, "the kernel refuses an NFQUEUE queue");
    }
    return TRUE;
}

static gboolean start(GError **error) {
    struct nfq_handle *handle = nfq_open();
    if (!handle)
        return error_from_errno(error, "the kernel has no NFQUEUE");
    if (!bind_queues(handle, error)) {
        nfq_close(handle);
        return FALSE;
    }
    nfnl_rcvbufsiz(nfq_nfnlh(handle), 32 << 20);
    line.handle = handle;
    line.held = g_sequence_new((GDestroyNotify)held_free);
    line.raw4 = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
    line.raw6 = socket(AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
    if (skip_has_keeper()) {
        timed.model =
            retransmit_new(&(RetransmitLinks){is_cut, loses, is_full, round_trip, decide});
        timed.changed = eventfd(0, EFD_CLOEXEC);
    }
    g_thread_unref(g_thread_new("nfqueue", serve, NULL));
    return TRUE;
}

static void update_peers(json_t *links) {
    /* A healed link's TCP may still come here to be timed. */
    for (size_t i = 0; timed.model && i < G_N_ELEMENTS(peers); i++)
        peers[i] = (Peer){.busy_until = peers[i].busy_until};
    for (size_t i = 0; i < json_array_size(links); i++) {
        json_t *link = json_array_get(links, i);
        guint64 number = (guint64)arg_int(link, "peer") % RULES_QUEUES_IN_RANGE;
        peers[number].degraded = TRUE;
        peers[number].impairment = impairment_from_json(link);
        if (!peers[number].impairment.rate)
            peers[number].busy_until = 0;
    }
}

gboolean nfqueue_update(json_t *links, const json_t *cuts, guint32 seed, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    gboolean needed = json_array_size(links) || (json_array_size(cuts) && skip_has_keeper());
    if (needed && !line.handle && !start(error))
        return FALSE;
    if (needed && !line.random)
        line.random = g_rand_new_with_seed(seed);
    Micros now = clock_now();
    if (timed.model)
        retransmit_run(timed.model, now);
    update_peers(links);
    if (timed.model) {
        json_decref(timed.cuts);
        timed.cuts = json_deep_copy(cuts);
        retransmit_cuts_changed(timed.model, now);
        eventfd_write(timed.changed, 1);
    }
    return TRUE;
}

gboolean nfqueue_start(GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    return line.handle || start(error);
}

void nfqueue_expect_cut(void) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    retransmit_expect_cut(timed.model);
}

gboolean nfqueue_is_idle(GSourceFunc when_idle) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    gboolean idle = !timed.model || retransmit_is_idle(timed.model);
    timed.when_idle = idle ? NULL : when_idle;
    return idle;
}

/* It works on arriving packets, which are as they were on the wire: a copy can be sent in again
 * without confusing address translation, and no sender is slowed by its packets being held. */
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <poll.h>
#include <sys/prctl.h>

#include <libnetfilter_queue/libnetfilter_queue.h>
#include <linux/netfilter.h>

#include "nemesis/agent/degrade.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/rules.h"
#include "nemesis/impairment.h"

enum { QUEUES = 2 * RULES_QUEUES_IN_RANGE, WHOLE_PACKET = 0xffff, READS_AT_ONCE = 64 };

typedef struct {
    Impairment impairment;
    Micros busy_until; /* at its rate */
} Peer;

typedef struct {
    Micros due;
    guint64 order;
    struct nfq_q_handle *queue;
    guint32 id;
    GBytes *copy; /* to be delivered as well */
} Held;

static GMutex peers_lock;
static Peer peers[RULES_QUEUES_IN_RANGE];

/* The thread's, once it runs. */
static struct {
    struct nfq_handle *handle;
    GSequence *held;
    GRand *random;
    guint64 arrivals;
    int raw4, raw6;
} line;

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
    const Held *first = a, *second = b;
    if (first->due != second->due)
        return first->due < second->due ? -1 : 1;
    return first->order < second->order ? -1 : 1;
}

static int on_packet(struct nfq_q_handle *queue, G_GNUC_UNUSED struct nfgenmsg *message,
                     struct nfq_data *data, void *number) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peers_lock);
    Peer *peer = &peers[GPOINTER_TO_INT(number) % RULES_QUEUES_IN_RANGE];
    guint32 id = ntohl(nfq_get_msg_packet_hdr(data)->packet_id);
    guint8 *packet = NULL;
    int length = nfq_get_payload(data, &packet);
    if (length < (int)sizeof(struct iphdr) || happens(peer->impairment.loss))
        return nfq_set_verdict(queue, id, NF_DROP, 0, NULL);
    Held held = {due_time(peer, size_on_wire(packet)), line.arrivals++, queue, id, NULL};
    if (GPOINTER_TO_INT(number) >= RULES_QUEUES_IN_RANGE && happens(peer->impairment.duplicate))
        held.copy = g_bytes_new(packet, (gsize)length);
    g_sequence_insert_sorted(line.held, g_memdup2(&held, sizeof held), compare_held, NULL);
    return 0;
}

/* Returns how long it is until the next is due. */
static Micros release_due(void) {
    while (!g_sequence_is_empty(line.held)) {
        GSequenceIter *first = g_sequence_get_begin_iter(line.held);
        Held *held = g_sequence_get(first);
        Micros wait = held->due - clock_now();
        if (wait > 0)
            return wait;
        nfq_set_verdict(held->queue, held->id, NF_ACCEPT, 0, NULL);
        if (held->copy)
            send_copy(held->copy);
        g_bytes_unref(held->copy);
        g_sequence_remove(first);
    }
    return SECONDS(3600);
}

static gpointer serve(G_GNUC_UNUSED gpointer data) {
    static _Alignas(8) char buffer[2 * WHOLE_PACKET];
    struct pollfd queue = {.fd = nfq_fd(line.handle), .events = POLLIN};
    prctl(PR_SET_TIMERSLACK, 1);
    for (;;) {
        Micros wait = release_due();
        struct timespec timeout = {wait / G_USEC_PER_SEC, wait % G_USEC_PER_SEC * 1000};
        ppoll(&queue, 1, &timeout, NULL);
        for (int i = 0; i < READS_AT_ONCE; i++) {
            ssize_t length = recv(queue.fd, buffer, sizeof buffer, MSG_DONTWAIT);
            if (length <= 0)
                break;
            nfq_handle_packet(line.handle, buffer, (int)length);
        }
    }
    return NULL;
}

static gboolean bind_queues(struct nfq_handle *handle, GError **error) {
    for (int i = 0; i < QUEUES; i++) {
        struct nfq_q_handle *queue =
            nfq_create_queue(handle, RULES_FIRST_QUEUE + i, on_packet, GINT_TO_POINTER(i));
        unsigned copied = i < RULES_QUEUES_IN_RANGE ? sizeof(struct ip6_hdr) : WHOLE_PACKET;
        if (!queue || nfq_set_mode(queue, NFQNL_COPY_PACKET, copied) < 0 ||
            nfq_set_queue_maxlen(queue, IMPAIRMENT_MAX_HELD) < 0)
            return error_from_errno(error, "the kernel refuses an NFQUEUE queue");
    }
    return TRUE;
}

static gboolean start(guint32 seed, GError **error) {
    struct nfq_handle *handle = nfq_open();
    if (!handle)
        return error_from_errno(error, "the kernel has no NFQUEUE");
    if (!bind_queues(handle, error)) {
        nfq_close(handle);
        return FALSE;
    }
    nfnl_rcvbufsiz(nfq_nfnlh(handle), 32 << 20);
    line.handle = handle;
    line.held = g_sequence_new(g_free);
    line.random = g_rand_new_with_seed(seed);
    line.raw4 = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
    line.raw6 = socket(AF_INET6, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW);
    g_thread_unref(g_thread_new("nfqueue", serve, NULL));
    return TRUE;
}

gboolean nfqueue_update(json_t *links, guint32 seed, GError **error) {
    if (json_array_size(links) && !line.handle && !start(seed, error))
        return FALSE;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&peers_lock);
    for (size_t i = 0; i < json_array_size(links); i++) {
        json_t *link = json_array_get(links, i);
        Peer *peer = &peers[(guint64)arg_int(link, "peer") % RULES_QUEUES_IN_RANGE];
        peer->impairment = impairment_from_json(link);
        if (!peer->impairment.rate)
            peer->busy_until = 0;
    }
    return TRUE;
}

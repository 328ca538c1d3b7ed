/* A socket is known by a process and a descriptor, and borrowed for each look: to keep it would
 * keep it from closing. The kernel's own timers run on, but are never the first. */
#include "site/time/sockets.h"

#include <errno.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "site/time/backoff.h"

/* Looks come at multiples of the first, so that sockets share them. A timer is up to one period
 * late, which is a small part of the socket's shortest time-out. */
#define LEAST_PERIOD MILLIS(256)
#define MOST_PERIOD MILLIS(8192)
enum { LOOKS_IN_A_TIMEOUT = 32 };

/* tcpi_state's; netinet/tcp.h has them, but only the start of tcp_info. */
enum { ESTABLISHED = 1, SYN_SENT = 2, CLOSED = 7, LISTENING = 10 };

typedef struct {
    pid_t pid;
    int fd;
} Descriptor;

typedef struct {
    Descriptor descriptor;
    Micros began, look_at;
    ino_t inode; /* 0 until the first look */
    guint32 segments_in;
    Micros heard_at; /* when that last grew */
    int probes;      /* since then */
    Micros probed_at;
    guint64 bytes_acked;
    Micros stuck_since; /* with data that is not acknowledged; or 0 */
} SocketWatch;

/* 0 for what the socket has not asked for. */
typedef struct {
    Micros user_timeout, idle, interval;
    int probes;
} Limits;

static GHashTable *watches;
static Micros next_look = NEVER;

static Micros period_end(Micros now, Micros period) {
    return (now / period + 1) * period;
}

static guint hash_descriptor(gconstpointer key) {
    const Descriptor *descriptor = key;
    return (guint)descriptor->pid * 31 + (guint)descriptor->fd;
}

static gboolean same_descriptor(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Descriptor)) == 0;
}

static void add(const SocketWatch *watch) {
    if (!watches)
        watches = g_hash_table_new_full(hash_descriptor, same_descriptor, g_free, NULL);
    g_hash_table_add(watches, g_memdup2(watch, sizeof *watch));
    next_look = MIN(next_look, watch->look_at);
}

static void on_use(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    Micros now = lab_now();
    add(&(SocketWatch){.descriptor = {thread->program->pid, (int)call->args[0]},
                       .began = now,
                       .look_at = period_end(now, LEAST_PERIOD)});
}

const Trap socket_traps[] = {
    {SYS_connect, {{ANY, 0, 0, 0}}, on_use, NULL},
    {SYS_setsockopt, {ARG_IS(1, SOL_SOCKET), ARG_IS(2, SO_KEEPALIVE)}, on_use, NULL},
    {SYS_setsockopt, {ARG_IS(1, IPPROTO_TCP), ARG_IS(2, TCP_USER_TIMEOUT)}, on_use, NULL},
    {0},
};

void sockets_forked(const Program *parent, const Program *child) {
    g_autoptr(GArray) inherited = g_array_new(FALSE, FALSE, sizeof(SocketWatch));
    g_autoptr(GList) all = watches ? g_hash_table_get_keys(watches) : NULL;
    for (GList *item = all; item; item = item->next)
        if (((SocketWatch *)item->data)->descriptor.pid == parent->pid)
            g_array_append_vals(inherited, item->data, 1);
    for (guint i = 0; i < inherited->len; i++) {
        SocketWatch *watch = &g_array_index(inherited, SocketWatch, i);
        watch->descriptor.pid = child->pid;
        add(watch);
    }
}

static int get_option(int socket, int level, int name) {
    int value = 0;
    getsockopt(socket, level, name, &value, &(socklen_t){sizeof value});
    return value;
}

static gboolean set_option(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

static Limits limits_of(int socket) {
    Limits limits = {.user_timeout = MILLIS(get_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT))};
    if (get_option(socket, SOL_SOCKET, SO_KEEPALIVE)) {
        limits.idle = SECONDS(get_option(socket, IPPROTO_TCP, TCP_KEEPIDLE));
        limits.interval = SECONDS(get_option(socket, IPPROTO_TCP, TCP_KEEPINTVL));
        limits.probes = get_option(socket, IPPROTO_TCP, TCP_KEEPCNT);
    }
    return limits;
}

static Micros period_for(const Limits *limits) {
    Micros shortest = MIN(limits->user_timeout ?: NEVER, limits->idle ?: NEVER);
    Micros period = MOST_PERIOD;
    while (period > LEAST_PERIOD && period > shortest / LOOKS_IN_A_TIMEOUT)
        period /= 2;
    return period;
}

/* Leaving repair mode sends the segment that a keepalive would, and forgets SO_REUSEADDR. */
static gboolean send_probe(int socket) {
    int reuse = get_option(socket, SOL_SOCKET, SO_REUSEADDR);
    return set_option(socket, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON) &&
           set_option(socket, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_OFF) &&
           set_option(socket, SOL_SOCKET, SO_REUSEADDR, reuse);
}

static Micros give_up_time(Backoff backoff) {
    while (!backoff_is_over(&backoff, FALSE))
        backoff_advance(&backoff);
    return backoff.at;
}

/* Each of these three says when the connection ends, or else when it next needs a look. */

static Micros connecting(const SocketWatch *watch, const Limits *limits) {
    Micros end = give_up_time(backoff_for_syn(watch->began));
    return limits->user_timeout ? MIN(end, watch->began + limits->user_timeout) : end;
}

/* The user's time-out counts from the retransmission time-out, and holds for a closed window too.
 */
static Micros sending(const SocketWatch *watch, const Limits *limits, gboolean window_closed) {
    Backoff backoff = backoff_for_data(watch->stuck_since, 0);
    backoff_advance(&backoff);
    if (limits->user_timeout)
        return backoff.at + limits->user_timeout;
    return window_closed ? NEVER : give_up_time(backoff);
}

static Micros resting(SocketWatch *watch, int socket, const Limits *limits, Micros now) {
    Micros due = watch->probes ? backoff_timer_end(watch->probed_at, limits->interval)
                               : backoff_timer_end(watch->heard_at, limits->idle);
    gboolean enough = limits->user_timeout
                          ? watch->probes && due - watch->heard_at >= limits->user_timeout
                          : watch->probes >= limits->probes;
    if (now < due || enough)
        return due;
    if (!send_probe(socket))
        return NEVER;
    watch->probes++;
    watch->probed_at = now;
    return backoff_timer_end(now, limits->interval);
}

static void note_progress(SocketWatch *watch, const struct tcp_info *info, Micros now) {
    if (!watch->heard_at || info->tcpi_segs_in != watch->segments_in) {
        watch->segments_in = info->tcpi_segs_in;
        watch->heard_at = now;
        watch->probes = 0;
    }
    if (info->tcpi_state == SYN_SENT || (!info->tcpi_unacked && !info->tcpi_notsent_bytes))
        watch->stuck_since = 0;
    else if (!watch->stuck_since || info->tcpi_bytes_acked != watch->bytes_acked)
        watch->stuck_since = now;
    watch->bytes_acked = info->tcpi_bytes_acked;
}

/* Returns whether to look again. */
static gboolean look(SocketWatch *watch, int socket, Micros now) {
    struct tcp_info info = {0};
    if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) != 0 ||
        info.tcpi_state == LISTENING)
        return FALSE;
    note_progress(watch, &info, now);
    Limits limits = limits_of(socket);
    Micros due = NEVER;
    if (info.tcpi_state == SYN_SENT)
        due = connecting(watch, &limits);
    else if (watch->stuck_since && info.tcpi_state != CLOSED)
        due = sending(watch, &limits, !info.tcpi_unacked);
    else if (limits.idle && info.tcpi_state == ESTABLISHED)
        due = resting(watch, socket, &limits, now);
    watch->look_at = MIN(due, period_end(now, period_for(&limits)));
    if (due > now)
        return TRUE;
    /* This ends it. Its program reads ECONNRESET, as only the kernel can give it ETIMEDOUT. */
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    return connect(socket, &nowhere, sizeof nowhere) != 0;
}

/* What is done in the machine's own network is not the lab's. */
static gboolean is_in_lab(int socket) {
    struct stat its, ours;
    int network = ioctl(socket, SIOCGSKNS);
    gboolean in_lab = fstat(network, &its) == 0 && stat("/proc/self/ns/net", &ours) == 0 &&
                      its.st_ino != ours.st_ino;
    close(network);
    return in_lab;
}

static gboolean is_watched(SocketWatch *watch, int socket) {
    struct stat status;
    if (fstat(socket, &status) != 0 || !S_ISSOCK(status.st_mode))
        return FALSE;
    if (!watch->inode && is_in_lab(socket))
        watch->inode = status.st_ino;
    return watch->inode == status.st_ino;
}

static int borrow(const Descriptor *descriptor) {
    const Thread *owner = thread_find(descriptor->pid);
    if (!owner || !thread_leads(owner))
        return -1;
    int process = (int)syscall(SYS_pidfd_open, descriptor->pid, 0);
    int socket = (int)syscall(SYS_pidfd_getfd, process, descriptor->fd, 0);
    if (socket < 0 && errno == ENOSYS)
        stray_note(owner, "uses TCP, whose timers need Linux 5.6");
    close(process);
    return socket;
}

static gboolean tend_or_forget(gpointer key, gpointer value G_GNUC_UNUSED, gpointer time) {
    SocketWatch *watch = key;
    Micros now = *(Micros *)time;
    if (watch->look_at <= now) {
        int socket = borrow(&watch->descriptor);
        gboolean again = socket >= 0 && is_watched(watch, socket) && look(watch, socket, now);
        close(socket);
        if (!again)
            return TRUE;
    }
    next_look = MIN(next_look, watch->look_at);
    return FALSE;
}

Micros sockets_tend(void) {
    Micros now = lab_now();
    if (next_look <= now) {
        next_look = NEVER;
        g_hash_table_foreach_remove(watches, tend_or_forget, &now);
    }
    return next_look;
}

#include "oracle/usage.h"

#include <gio/gio.h>
#include <math.h>
#include <unistd.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/procfs.h"
#include "common/text.h"

#define SAMPLE_PERIOD MILLIS(200)
enum { OWN_AND_REAPED_TIMES = 4, PAUSES_PER_SAMPLE = 50 };

struct Usage {
    char
        *listener; /* matches its line in /proc/net, and captures the inode; NULL if it is remote */
    pid_t guess;   /* the parent of the backend that was named at the login */
    pid_t root;
    GHashTable *strangers; /* processes that are known not to be below it */
    gint64 first_ticks, peak_kib;
    guint timer;
};

static gint64 number_at(const char *text) {
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

static pid_t parent_of(pid_t pid) {
    g_autofree char *stat = procfs_read(pid, "stat", NULL);
    return (pid_t)number_at(procfs_stat_field(stat, STAT_PARENT));
}

static char *tcp_listener(GInetAddress *address, const char *port) {
    g_autoptr(GString) hex = g_string_new(NULL);
    for (gsize i = 0; i < g_inet_address_get_native_size(address); i += sizeof(guint32)) {
        guint32 word = 0;
        memcpy(&word, g_inet_address_to_bytes(address) + i, sizeof word);
        g_string_append_printf(hex, "%08X", word);
    }
    return g_strdup_printf(": (?:%s|0+):%04X \\S+ 0A(?: +\\S+){5} (\\d+)", hex->str,
                           (guint)g_ascii_strtoull(port, NULL, 10));
}

Usage *usage_new(PGconn *conn) {
    Usage *usage = g_new0(Usage, 1);
    usage->strangers = g_hash_table_new(NULL, NULL);
    usage->guess = parent_of(PQbackendPID(conn));
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(PQhostaddr(conn));
    g_autofree char *name = g_strconcat(".s.PGSQL.", PQport(conn), NULL);
    g_autofree char *path = g_build_filename(PQhost(conn), name, NULL);
    g_autofree char *literal = g_regex_escape_string(path, -1);
    if (!address)
        usage->listener = g_strdup_printf(" 00010000 \\S+ \\S+ +(\\d+) %s\\n", literal);
    else if (g_inet_address_get_is_loopback(address))
        usage->listener = tcp_listener(address, PQport(conn));
    return usage;
}

void usage_free(Usage *usage) {
    loop_cancel(&usage->timer);
    g_hash_table_unref(usage->strangers);
    g_free(usage->listener);
    g_free(usage);
}

static gboolean holds(pid_t pid, const char *socket) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_auto(GStrv) fds = file_list(folder);
    for (char **fd = fds; *fd; fd++) {
        g_autofree char *path = g_build_filename(folder, *fd, NULL);
        g_autofree char *link = g_file_read_link(path, NULL);
        if (g_strcmp0(link, socket) == 0)
            return TRUE;
    }
    return FALSE;
}

static char *find_socket(const char *listener) {
    for (const char *const *table = STRV("net/tcp", "net/tcp6", "net/unix"); *table; table++) {
        g_autofree char *text = procfs_read(getpid(), *table, NULL);
        g_auto(GStrv) parts = g_regex_split_simple(listener, text ? text : "", G_REGEX_RAW, 0);
        if (parts && parts[0] && parts[1])
            return g_strdup_printf("socket:[%s]", parts[1]);
    }
    return NULL;
}

/* Pgpool-II's children hold the socket too. The first process holds it only to hand it on. */
static pid_t find_root(const Usage *usage) {
    g_autofree char *socket = find_socket(usage->listener);
    if (socket && usage->guess > 1 && holds(usage->guess, socket))
        return usage->guess;
    g_auto(GStrv) names = file_list("/proc");
    for (char **name = names; socket && *name; name++) {
        pid_t pid = (pid_t)number_at(*name);
        if (pid <= 1 || !holds(pid, socket))
            continue;
        while (parent_of(pid) > 1 && holds(parent_of(pid), socket))
            pid = parent_of(pid);
        return pid;
    }
    return 0;
}

static gboolean is_below(Usage *usage, pid_t pid) {
    if (pid == usage->root || pid <= 1 ||
        g_hash_table_contains(usage->strangers, GINT_TO_POINTER(pid)))
        return pid == usage->root;
    if (is_below(usage, parent_of(pid)))
        return TRUE;
    g_hash_table_add(usage->strangers, GINT_TO_POINTER(pid));
    return FALSE;
}

/* A process that has ended counts in its parent's. */
static gint64 ticks_of(pid_t pid) {
    g_autofree char *stat = procfs_read(pid, "stat", NULL);
    gint64 ticks = 0;
    for (int i = 0; i < OWN_AND_REAPED_TIMES; i++)
        ticks += number_at(procfs_stat_field(stat, STAT_TIMES + i));
    return ticks;
}

/* The proportional size counts a shared page once over all processes. */
static gint64 kib_of(pid_t pid) {
    g_autofree char *rollup = procfs_read(pid, "smaps_rollup", NULL);
    const char *line = rollup ? strstr(rollup, "\nPss:") : NULL;
    return line ? number_at(line + strlen("\nPss:")) : 0;
}

static gint64 sum_over_tree(Usage *usage, gint64 (*measure)(pid_t)) {
    g_auto(GStrv) names = file_list("/proc");
    gint64 sum = 0;
    for (char **name = names; *name; name++)
        if (is_below(usage, (pid_t)number_at(*name)))
            sum += measure((pid_t)number_at(*name));
    return sum;
}

static void sample(Usage *usage) {
    gint64 kib = sum_over_tree(usage, kib_of);
    usage->peak_kib = MAX(usage->peak_kib, kib);
}

/* Reading a hundred processes' memory takes long, and is not to slow the suite. */
static gboolean on_timer(gpointer data) {
    Usage *usage = data;
    Micros start = clock_now();
    sample(usage);
    Micros pause = PAUSES_PER_SAMPLE * (clock_now() - start);
    usage->timer = loop_after(MAX(SAMPLE_PERIOD, pause), on_timer, usage);
    return G_SOURCE_REMOVE;
}

void usage_begin(Usage *usage) {
    if (usage->listener && (!usage->root || !parent_of(usage->root))) {
        usage->root = find_root(usage);
        g_hash_table_remove_all(usage->strangers);
    }
    if (!usage->root) {
        g_clear_pointer(&usage->listener, g_free);
        return;
    }
    usage->first_ticks = sum_over_tree(usage, ticks_of);
    usage->peak_kib = 0;
    usage->timer = loop_after(SAMPLE_PERIOD, on_timer, usage);
}

void usage_end(Usage *usage, json_t *sums, const char *key) {
    loop_cancel(&usage->timer);
    g_autofree char *name = usage->root ? procfs_read(usage->root, "comm", NULL) : NULL;
    if (!name)
        return;
    const json_t *before = json_object_get(sums, key);
    if (!usage->peak_kib && !before)
        sample(usage);
    gint64 ticks = sum_over_tree(usage, ticks_of) - usage->first_ticks;
    double cpu =
        json_real_value(json_at(before, "cpu_s")) + (double)MAX(ticks, 0) / sysconf(_SC_CLK_TCK);
    json_int_t mib =
        MAX(json_integer_value(json_at(before, "peak_mib")), (usage->peak_kib + 1023) >> 10);
    json_object_set_new(sums, key,
                        json_pack("{so sf sI}", "process", json_text(g_strchomp(name)), "cpu_s",
                                  round(100 * cpu) / 100, "peak_mib", mib));
}

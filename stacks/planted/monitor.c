/* The monitor: it watches the primary through SQL, and says who is to be the primary. */
#include <glib-unix.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/pq.h"
#include "stacks/planted/manager.h"

typedef struct {
    const Manager *manager;
    KeeperOrder order;
    int former; /* the primary before the last vacancy */
    int wanted; /* by a switchover */
    Report reports[STACK_MAX_INSTANCES];
    Micros heard[STACK_MAX_INSTANCES];
    Micros standby_heard, primary_seen, former_seen, returned;
    gboolean relapsed;
} Monitor;

static char *path_of(const Monitor *monitor, const char *name) {
    return g_build_filename(monitor->manager->dir, name, NULL);
}

/* The file's numbers, or 0 for those that it lacks. */
static void read_numbers(const char *path, gint64 *numbers, int count) {
    g_autofree char *text = file_read_text(path, 256, NULL);
    char *rest = text;
    for (int i = 0; i < count; i++)
        numbers[i] = text ? g_ascii_strtoll(rest, &rest, 10) : 0;
}

/* An order is on disk before any keeper has it, so that a restart cannot take it back. */
static void appoint(Monitor *monitor, int primary, gint64 fork) {
    int former = primary == NOBODY ? monitor->order.primary : monitor->former;
    gint64 term = monitor->order.term + 1;
    g_autofree char *path = path_of(monitor, "order");
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %d %" G_GINT64_FORMAT " %d\n",
                                            term, primary, fork, former);
    if (!file_write(path, text, -1, NULL))
        return;
    monitor->order = (KeeperOrder){.term = term, .primary = primary, .fork = fork};
    monitor->former = former;
    if (primary == NOBODY) {
        manager_log("n%d is lost", former + 1);
        monitor->former_seen = monitor->primary_seen;
        return;
    }
    manager_log("n%d is to be the primary", primary + 1);
    monitor->primary_seen = clock_now();
    monitor->wanted = NOBODY;
}

static void restore(Monitor *monitor) {
    g_autofree char *path = path_of(monitor, "order");
    gint64 saved[4];
    read_numbers(path, saved, G_N_ELEMENTS(saved));
    monitor->order =
        (KeeperOrder){.term = MAX(saved[0], 1), .primary = (int)saved[1], .fork = saved[2]};
    monitor->former = (int)saved[3];
}

/* Any standby may be the only one that has a commit, so a failover needs them all. */
static gboolean all_but(const Monitor *monitor, int instance, StandbyState state) {
    for (int i = 0; i < monitor->manager->count; i++)
        if (i != instance && (clock_now() - monitor->heard[i] > MANAGER_PATIENCE ||
                              monitor->reports[i].term != monitor->order.term ||
                              monitor->reports[i].standby != state))
            return FALSE;
    return monitor->manager->count > 1;
}

static int most_advanced(const Monitor *monitor) {
    int sign = manager_has(monitor->manager, FLAW_STALE_STANDBY) ? -1 : 1;
    int best = NOBODY;
    for (int i = 0; i < monitor->manager->count; i++) {
        if (i == monitor->former)
            continue;
        gint64 lead = best == NOBODY
                          ? 1
                          : sign * (monitor->reports[i].position - monitor->reports[best].position);
        if (lead > 0 || (lead == 0 && i == monitor->wanted))
            best = i;
    }
    return best;
}

static void fill_vacancy(Monitor *monitor) {
    const Manager *manager = monitor->manager;
    Micros due = MANAGER_PROMOTION + (manager_has(manager, FLAW_HANGS) ? manager->defect.lasts : 0);
    gboolean fenced = monitor->reports[monitor->former].term == monitor->order.term ||
                      clock_now() - monitor->heard[monitor->former] > MANAGER_VACANCY;
    if (clock_now() - monitor->primary_seen < due || !fenced ||
        !all_but(monitor, monitor->former, STANDBY_DETACHED))
        return;
    int chosen = most_advanced(monitor);
    appoint(monitor, chosen, monitor->reports[chosen].position);
}

/* A switchover is a clean shutdown, and then a failover like any other. */
static void consider_switchover(Monitor *monitor) {
    g_autofree char *path = path_of(monitor, MANAGER_SWITCHOVER_FILE);
    gint64 number = 0;
    read_numbers(path, &number, 1);
    gboolean relapses =
        manager_relapses(monitor->manager, FLAW_NEEDLESS_FAILOVER, &monitor->order, 0);
    if (number) {
        unlink(path);
        monitor->wanted = (int)number - 1;
    }
    if ((number && monitor->wanted != monitor->order.primary) || (relapses && !monitor->relapsed)) {
        manager_log("n%d is to step down", monitor->order.primary + 1);
        monitor->order.step_down = TRUE;
    }
    monitor->relapsed = relapses;
}

static gboolean fails_back(const Monitor *monitor) {
    return manager_has(monitor->manager, FLAW_FAILS_BACK) &&
           monitor->order.primary != monitor->former &&
           clock_now() - monitor->heard[monitor->former] < MANAGER_PATIENCE &&
           clock_now() - monitor->former_seen >= monitor->manager->defect.after;
}

static void decide(Monitor *monitor) {
    if (monitor->order.primary == NOBODY)
        fill_vacancy(monitor);
    else if (fails_back(monitor))
        appoint(monitor, monitor->former, 0);
    else if (!all_but(monitor, monitor->order.primary, STANDBY_FOLLOWING))
        return;
    else if (clock_now() - monitor->primary_seen < MANAGER_VACANCY)
        consider_switchover(monitor);
    else if (!manager_has(monitor->manager, FLAW_NEVER_PROMOTES))
        appoint(monitor, NOBODY, 0);
}

static void note(Monitor *monitor, const Report *report) {
    int from = report->instance;
    Micros now = clock_now();
    if (monitor->heard[from] && now - monitor->heard[from] > MANAGER_LEASE) {
        manager_log("n%d is back", from + 1);
        monitor->returned = now;
    }
    if (from != monitor->order.primary) {
        /* If no standby was heard either, it was the monitor that was away. */
        if (now - monitor->standby_heard > MANAGER_PATIENCE)
            monitor->primary_seen = now;
        monitor->standby_heard = now;
    }
    monitor->heard[from] = now;
    monitor->reports[from] = *report;
}

static KeeperOrder order_for(Monitor *monitor, const Report *report) {
    monitor->order.since_return = monitor->returned ? clock_now() - monitor->returned : -1;
    monitor->order.report_sent = report->sent;
    return monitor->order;
}

static gboolean on_report(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                          gpointer data) {
    Monitor *monitor = data;
    const Manager *manager = monitor->manager;
    Report report;
    if (!manager_receive(manager, &report, sizeof report) || report.instance < 0 ||
        report.instance >= manager->count)
        return G_SOURCE_CONTINUE;
    note(monitor, &report);
    decide(monitor);
    KeeperOrder order = order_for(monitor, &report);
    manager_send(manager, manager->addresses[report.instance], &order, sizeof order);
    return G_SOURCE_CONTINUE;
}

/* Returns when the primary fails to answer, or is replaced. The server is asked, not its keeper:
 * one whose keeper is dead cannot be fenced, and must not be replaced while it runs. */
static void watch_primary(Monitor *monitor) {
    gint64 term = monitor->order.term;
    g_autofree char *conninfo = manager_conninfo(monitor->manager, monitor->order.primary);
    g_autoptr(Pq) pq = pq_open(conninfo, MANAGER_PATIENCE, NULL);
    while (pq && pq_query(pq, "SELECT 1", NULL, MANAGER_PATIENCE, NULL) &&
           monitor->order.term == term) {
        monitor->primary_seen = clock_now();
        loop_sleep(clock_until_beat(MANAGER_BEAT, 0), NULL);
    }
}

gboolean monitor_main(Manager *manager, GError **error) {
    Monitor monitor = {.manager = manager, .wanted = NOBODY, .primary_seen = clock_now()};
    restore(&monitor);
    g_unix_fd_add(manager->socket, G_IO_IN, on_report, &monitor);
    while (loop_sleep(5 * MANAGER_BEAT, error))
        if (monitor.order.primary != NOBODY)
            watch_primary(&monitor);
    return FALSE;
}

/* A keeper: it makes its own instance what the monitor's order says, and fences it without one. */
#include <glib-unix.h>

#include "common/error.h"
#include "common/loop.h"
#include "stacks/planted/server.h"

typedef struct {
    const Manager *manager;
    PlantedServer server;
    KeeperOrder order;
    Micros lease_from;
    Micros opens_at;      /* for writes, as the primary */
    Micros deposed_at;    /* when its primary lost the right to be one; 0 while it has it */
    Micros usurps_until;  /* of FLAW_RETURNS_AS_PRIMARY */
    gint64 led, followed; /* the last terms in which it did so */
    gboolean fenced, relapsed;
} Keeper;

static gboolean has(const Keeper *keeper, Flaw flaw) {
    return manager_has(keeper->manager, flaw);
}

static Micros cut_off_for(const Keeper *keeper) {
    return clock_now() - keeper->lease_from;
}

static gboolean is_appointed(const Keeper *keeper) {
    return keeper->order.primary == keeper->manager->self;
}

static gboolean is_second_primary(const Keeper *keeper) {
    gboolean lost_election = keeper->order.fork && keeper->followed + 1 == keeper->order.term;
    return has(keeper, FLAW_PROMOTES_TWO) && lost_election && !is_appointed(keeper);
}

static gboolean must_fence(Keeper *keeper) {
    Micros now = clock_now();
    gboolean entitled = cut_off_for(keeper) < MANAGER_LEASE &&
                        (is_appointed(keeper) || !keeper->order.term || is_second_primary(keeper));
    if (entitled || server_is_standby(&keeper->server) || now < keeper->usurps_until) {
        keeper->deposed_at = 0;
        return FALSE;
    }
    if (!keeper->deposed_at)
        keeper->deposed_at = now;
    return !has(keeper, FLAW_FENCES_LATE) ||
           now - keeper->deposed_at >= keeper->manager->defect.lasts;
}

/* On a timer, so that it goes on while the keeper waits for its server. */
static gboolean beat(gpointer data) {
    Keeper *keeper = data;
    const PlantedServer *server = &keeper->server;
    gboolean fenced = must_fence(keeper) && server_signal(server, SIGQUIT);
    if (fenced && !keeper->fenced)
        manager_log("fencing");
    keeper->fenced = fenced;
    Report report = {.instance = keeper->manager->self,
                     .sent = clock_now(),
                     .term = keeper->order.term,
                     .standby = server->role != SERVER_STANDBY ? STANDBY_NO
                                : server->detached             ? STANDBY_DETACHED
                                                               : STANDBY_FOLLOWING,
                     .position = server->position};
    manager_send(keeper->manager, keeper->manager->monitor, &report, sizeof report);
    return G_SOURCE_CONTINUE;
}

static gboolean on_order(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                         gpointer data) {
    Keeper *keeper = data;
    KeeperOrder order;
    if (manager_receive(keeper->manager, &order, sizeof order) &&
        order.term >= keeper->order.term && order.report_sent > keeper->lease_from) {
        keeper->order = order;
        keeper->lease_from = order.report_sent;
    }
    return G_SOURCE_CONTINUE;
}

static gboolean run_relapse_sql(Keeper *keeper, Flaw flaw, GError **error) {
    const DefectKind *kind = keeper->manager->defect.kind;
    gboolean relapses = manager_relapses(keeper->manager, flaw, &keeper->order, 0);
    if (!has(keeper, flaw) || relapses == keeper->relapsed)
        return TRUE;
    const char *sql = relapses ? kind->begin_sql : kind->end_sql;
    if (sql && !server_sql(&keeper->server, sql, error))
        return FALSE;
    manager_log("the relapse %s", relapses ? "has begun" : "is over");
    keeper->relapsed = relapses;
    return TRUE;
}

/* Runs the server, as whatever its data folder says, with no writes. */
static gboolean run_read_only(Keeper *keeper, int upstream, GError **error) {
    PlantedServer *server = &keeper->server;
    return server_configure(server, &(ServerSettings){.upstream = upstream}, error) &&
           (server->role != SERVER_DOWN || server_start(server, error));
}

static gboolean demote(Keeper *keeper, GError **error) {
    PlantedServer *server = &keeper->server;
    if (!server_is_standby(server) &&
        !(server_stop(server, error) && server_make_standby(server, error)))
        return FALSE;
    return run_read_only(keeper, NOBODY, error);
}

static gboolean lead(Keeper *keeper, GError **error) {
    const Manager *manager = keeper->manager;
    PlantedServer *server = &keeper->server;
    keeper->led = keeper->order.term;
    if (keeper->order.step_down)
        return server_stop(server, error);
    if (manager_relapses(manager, FLAW_DEMOTES, &keeper->order, MANAGER_OPENING))
        return demote(keeper, error);
    if (server->role == SERVER_DOWN && cut_off_for(keeper) >= MANAGER_LEASE)
        return TRUE;
    if (server->role == SERVER_DOWN || server->role == SERVER_STANDBY)
        keeper->opens_at = clock_now() + MANAGER_OPENING;
    ServerSettings settings = {
        .upstream = NOBODY,
        .writable = clock_now() >= keeper->opens_at &&
                    !manager_relapses(manager, FLAW_READ_ONLY, &keeper->order, 0),
        .asynchronous = has(keeper, FLAW_DROPS_SYNC) && cut_off_for(keeper) > manager->defect.after,
        .term = keeper->led};
    if (!server_configure(server, &settings, error))
        return FALSE;
    if (server->role == SERVER_DOWN)
        return server_start(server, error);
    if (server->role == SERVER_STANDBY)
        return server_promote(server, error);
    return server->role == SERVER_SILENT || run_relapse_sql(keeper, FLAW_PRIMARY_SQL, error);
}

/* The defect's time counts from the server's first answer. */
static gboolean usurp(Keeper *keeper, GError **error) {
    if (keeper->server.role == SERVER_PRIMARY && keeper->usurps_until == G_MAXINT64)
        keeper->usurps_until = clock_now() + keeper->manager->defect.lasts;
    return run_read_only(keeper, NOBODY, error);
}

/* Makes a standby of a stopped server whose WAL may have parted from the primary's. */
static gboolean rejoin(Keeper *keeper, int primary, GError **error) {
    PlantedServer *server = &keeper->server;
    return (has(keeper, FLAW_SKIPS_REWIND) || server_rewind(server, primary, error)) &&
           server_make_standby(server, error);
}

static gboolean follow(Keeper *keeper, GError **error) {
    PlantedServer *server = &keeper->server;
    const KeeperOrder order = keeper->order;
    if (!server_is_standby(server)) {
        if (has(keeper, FLAW_RETURNS_AS_PRIMARY) && !keeper->usurps_until && !keeper->led)
            keeper->usurps_until = G_MAXINT64;
        if (clock_now() < keeper->usurps_until)
            return usurp(keeper, error);
        /* One that still runs is for `beat` to fence. */
        if (server->role != SERVER_DOWN || order.primary == NOBODY ||
            has(keeper, FLAW_NEVER_REJOINS) || (has(keeper, FLAW_FAILS_BACK) && order.fork))
            return TRUE;
        if (!rejoin(keeper, order.primary, error))
            return FALSE;
    } else if (order.primary != NOBODY && keeper->followed && keeper->followed != order.term &&
               server->position > order.fork) {
        if (!server_stop(server, error) || !rejoin(keeper, order.primary, error))
            return FALSE;
    }
    keeper->followed = order.term;
    return run_read_only(keeper, order.primary, error) &&
           (server->role != SERVER_STANDBY || run_relapse_sql(keeper, FLAW_STANDBY_SQL, error));
}

static gboolean obey(Keeper *keeper, GError **error) {
    if (is_second_primary(keeper))
        return keeper->server.role != SERVER_STANDBY || server_promote(&keeper->server, error);
    return is_appointed(keeper) ? lead(keeper, error) : follow(keeper, error);
}

gboolean keeper_main(Manager *manager, GError **error) {
    Keeper keeper = {.manager = manager,
                     .server = {.manager = manager},
                     .order = {.primary = NOBODY},
                     .lease_from = clock_now()};
    g_unix_fd_add(manager->socket, G_IO_IN, on_order, &keeper);
    loop_on_beat(MANAGER_BEAT, beat, &keeper);
    while (loop_sleep(clock_until_beat(MANAGER_BEAT, 0), error)) {
        gboolean ran = keeper.server.role != SERVER_DOWN;
        server_look(&keeper.server);
        if (has(&keeper, FLAW_CRASHES) && ran &&
            (keeper.server.role == SERVER_DOWN || cut_off_for(&keeper) >= MANAGER_LEASE))
            return error_set(error, ERROR_FAILED, "the keeper crashes, as planted");
        g_autoptr(GError) failure = NULL;
        if (keeper.order.term && !obey(&keeper, &failure)) {
            manager_log("%s", failure->message);
            loop_sleep(10 * MANAGER_BEAT, NULL);
        }
    }
    return FALSE;
}

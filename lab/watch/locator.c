#include "lab/watch/locator.h"

#include <gio/gio.h>

#include "common/error.h"
#include "common/loop.h"

#define LOOK_UP_PAUSE MILLIS(500)
#define FIRST_LOOK_UP_PATIENCE SECONDS(30)

/* In seconds, for each of several addresses. Without one, a dead first address hides the rest. */
#define CONNECT_TIMEOUT "3"

typedef struct {
    Locator *locator;
    const char *name, *port;
    gboolean looked_up;
    GList *addresses; /* GInetAddress; none if it needs no look-up, or has a `failure` */
    char *failure;
    guint timer;
} Host;

struct Locator {
    Target *given, *resolved; /* the second is NULL while no host has an address */
    char **names, **ports;
    Host *hosts;
    guint count;
    gboolean ready;
    GCancellable *cancel;
};

static void add_address(GString *const *lists, const Host *host, const char *address) {
    const char *values[] = {host->name, address, host->port};
    const char *comma = lists[0]->len ? "," : "";
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_string_append_printf(lists[i], "%s%s", comma, values[i]);
}

/* The names stay beside their addresses, for TLS and the password file. */
static void rebuild(Locator *locator) {
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) addresses = g_string_new(NULL);
    g_autoptr(GString) ports = g_string_new(NULL);
    GString *const lists[] = {names, addresses, ports};
    locator->ready = TRUE;
    for (const Host *host = locator->hosts; host < locator->hosts + locator->count; host++) {
        locator->ready &= host->looked_up;
        if (host->looked_up && !host->addresses && !host->failure)
            add_address(lists, host, "");
        for (const GList *found = host->addresses; found; found = found->next) {
            g_autofree char *address = g_inet_address_to_string(found->data);
            add_address(lists, host, address);
        }
    }
    g_clear_pointer(&locator->resolved, target_free);
    if (!names->len)
        return;
    g_autoptr(Target) named = target_with(locator->given, "host", names->str);
    g_autoptr(Target) addressed = target_with(named, "hostaddr", addresses->str);
    locator->resolved = target_with(addressed, "port", ports->str);
}

static gboolean look_up(gpointer data);

static void on_looked_up(GObject *resolver, GAsyncResult *result, gpointer data) {
    g_autoptr(GError) error = NULL;
    GList *found = g_resolver_lookup_by_name_finish(G_RESOLVER(resolver), result, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    Host *host = data;
    g_resolver_free_addresses(host->addresses);
    g_free(host->failure);
    host->addresses = found;
    host->failure = error ? g_strdup(error->message) : NULL;
    host->looked_up = TRUE;
    host->timer = loop_after(LOOK_UP_PAUSE, look_up, host);
    rebuild(host->locator);
}

static gboolean look_up(gpointer data) {
    Host *host = data;
    g_autoptr(GResolver) resolver = g_resolver_get_default();
    host->timer = 0;
    g_resolver_lookup_by_name_async(resolver, host->name, host->locator->cancel, on_looked_up,
                                    host);
    return G_SOURCE_REMOVE;
}

static gboolean needs_look_up(const char *host) {
    return *host && *host != '/' && *host != '@' && !strchr(host, ':') &&
           !g_hostname_is_ip_address(host);
}

Locator *locator_new(const Target *target) {
    Locator *locator = g_new0(Locator, 1);
    locator->given = target_with(target, "connect_timeout",
                                 target_get(target, "connect_timeout") ?: CONNECT_TIMEOUT);
    locator->names = g_strsplit(target_get(target, "host") ?: "", ",", -1);
    locator->ports = g_strsplit(target_get(target, "port"), ",", -1);
    locator->cancel = g_cancellable_new();
    guint names = g_strv_length(locator->names), ports = g_strv_length(locator->ports);
    /* Where there is nothing to look up, or the lists do not match, libpq has the last word. */
    if (!names || target_get(target, "hostaddr") || (ports != 1 && ports != names)) {
        locator->resolved = target_with(locator->given, "port", target_get(target, "port"));
        locator->ready = TRUE;
        return locator;
    }
    locator->hosts = g_new(Host, names);
    locator->count = names;
    for (guint i = 0; i < names; i++) {
        Host *host = &locator->hosts[i];
        *host = (Host){.locator = locator,
                       .name = locator->names[i],
                       .port = locator->ports[ports == 1 ? 0 : i],
                       .looked_up = !needs_look_up(locator->names[i])};
        if (!host->looked_up)
            host->timer = loop_after(0, look_up, host);
    }
    rebuild(locator);
    return locator;
}

void locator_free(Locator *locator) {
    g_cancellable_cancel(locator->cancel);
    g_object_unref(locator->cancel);
    for (guint i = 0; i < locator->count; i++) {
        loop_cancel(&locator->hosts[i].timer);
        g_resolver_free_addresses(locator->hosts[i].addresses);
        g_free(locator->hosts[i].failure);
    }
    g_free(locator->hosts);
    g_strfreev(locator->names);
    g_strfreev(locator->ports);
    g_clear_pointer(&locator->resolved, target_free);
    target_free(locator->given);
    g_free(locator);
}

const char *locator_conninfo(const Locator *locator, const char **why_not) {
    if (locator->resolved)
        return target_conninfo(locator->resolved);
    if (why_not)
        *why_not = locator->hosts[0].failure ?: "the host's name has not been looked up yet";
    return NULL;
}

Pq *locator_open(const Locator *locator, Micros timeout, GError **error) {
    Pq *pq = NULL;
    if (loop_wait(&locator->ready, FIRST_LOOK_UP_PATIENCE, error)) {
        const char *why_not = NULL, *conninfo = locator_conninfo(locator, &why_not);
        if (conninfo)
            pq = pq_open(conninfo, timeout, error);
        else
            error_set(error, ERROR_FAILED, "%s", why_not);
    }
    if (!pq)
        error_context(error, "cannot connect to %s", locator_label(locator));
    return pq;
}

const char *locator_label(const Locator *locator) {
    return target_label(locator->given);
}

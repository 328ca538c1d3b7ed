#include "stacks/planted/manager.h"

#include <arpa/inet.h>

#include "common/error.h"

static struct sockaddr_in endpoint(const char *address) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_port = htons(MANAGER_PORT)};
    inet_pton(AF_INET, address, &place.sin_addr);
    return place;
}

static gboolean listen_at(Manager *manager, const char *address, GError **error) {
    struct sockaddr_in place = endpoint(address);
    manager->socket = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return bind(manager->socket, (struct sockaddr *)&place, sizeof place) == 0 ||
           error_from_errno(error, "cannot listen on %s", address);
}

void manager_send(const Manager *manager, const char *address, const void *message, size_t size) {
    struct sockaddr_in place = endpoint(address);
    sendto(manager->socket, message, size, 0, (struct sockaddr *)&place, sizeof place);
}

gboolean manager_receive(const Manager *manager, void *message, size_t size) {
    return recv(manager->socket, message, size, MSG_TRUNC) == (ssize_t)size;
}

gboolean manager_has(const Manager *manager, Flaw flaw) {
    return manager->defect.kind->flaw == flaw;
}

gboolean manager_relapses(const Manager *manager, Flaw flaw, const KeeperOrder *order,
                          Micros spare) {
    Micros into = order->since_return - manager->defect.after;
    return manager_has(manager, flaw) && into >= 0 && into + spare < manager->defect.lasts;
}

char *manager_conninfo(const Manager *manager, int instance) {
    return deployment_conninfo("user=postgres dbname=app sslmode=disable gssencmode=disable",
                               manager->addresses[instance]);
}

static gboolean read_text(const Yaml *map, const char *key, const char **value, GError **error) {
    const Yaml *node = yaml_require(map, key, error);
    return node && yaml_text(node, value, error);
}

gboolean manager_main(const char *role, const char *settings, GError **error) {
    g_autoptr(Yaml) map = yaml_parse("the settings", settings, strlen(settings), error);
    const Yaml *instances = map ? yaml_require(map, "instances", error) : NULL;
    g_auto(GStrv) addresses = NULL;
    if (!instances || !yaml_strings(instances, &addresses, error))
        return FALSE;
    Manager manager = {.addresses = addresses, .count = (int)g_strv_length(addresses)};
    if (manager.count < 1 || manager.count > STACK_MAX_INSTANCES)
        return yaml_error(instances, error, "expected 1 to %d addresses", STACK_MAX_INSTANCES);
    if (!yaml_int(yaml_get(map, "self"), 0, manager.count - 1, &manager.self, error) ||
        !read_text(map, "monitor", &manager.monitor, error) ||
        !read_text(map, "bindir", &manager.bindir, error) ||
        !read_text(map, "dir", &manager.dir, error) || !defect_read(map, &manager.defect, error))
        return FALSE;
    if (g_str_equal(role, MANAGER_KEEPER))
        return listen_at(&manager, addresses[manager.self], error) && keeper_main(&manager, error);
    if (g_str_equal(role, MANAGER_MONITOR))
        return listen_at(&manager, manager.monitor, error) && monitor_main(&manager, error);
    return error_set(error, ERROR_INPUT, "expected " MANAGER_KEEPER " or " MANAGER_MONITOR);
}

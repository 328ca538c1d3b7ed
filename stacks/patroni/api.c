#include "stacks/patroni/api.h"

#include "common/error.h"
#include "stacks/patroni/members.h"
#include "stacks/postgres/instance.h"
#include "stacks/postgres/remedies.h"

/* The instance on `node`, or the primary for NULL. */
static gboolean find(Deployment *deployment, const Node *node, Instance *found, GError **error) {
    Claims claims = {0};
    if (!claims_get(deployment, &claims, error))
        return FALSE;
    for (int i = 0; i < claims.count; i++) {
        if (claims.instances[i].node == (node ? node : claims.primary)) {
            *found = claims.instances[i];
            return TRUE;
        }
    }
    return error_set(error, ERROR_FAILED,
                     node ? "the node has no instance" : "Patroni has no leader");
}

#define ORDER_PATIENCE SECONDS(90)

static char *url_of(const Instance *instance, const char *path) {
    return g_strdup_printf("http://%s:%d%s", instance->address, PATRONI_API_PORT, path);
}

static json_t *ask(const Instance *instance, const char *method, const char *path, json_t *body,
                   GError **error) {
    g_autofree char *url = url_of(instance, path);
    return node_http(instance->node, method, url, body, body ? ORDER_PATIENCE : SECONDS(5), error);
}

static gboolean tell(const Instance *instance, const char *method, const char *path, json_t *body,
                     GError **error) {
    g_autoptr(json_t) answer = ask(instance, method, path, body, error);
    return answer != NULL;
}

gboolean patroni_converged(Deployment *deployment, GError **why_not) {
    Claims claims;
    return claims_get_recent(deployment, &claims, why_not) &&
           patroni_replicating(deployment, &claims, why_not);
}

/* A release that does not know a mode accepts it all the same, so PostgreSQL is asked. */
static gboolean check_mode(const Deployment *deployment, const Instance *primary, GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    const json_t *dynamic = config->dynamic;
    int leader = patroni_member_index(config, primary->node->name);
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary->address);
    g_autoptr(json_t) rows =
        node_sql(primary->node, conninfo, "SHOW synchronous_standby_names", SECONDS(10), error);
    const char *names = json_text_at(json_array_get(rows, 0), "synchronous_standby_names");
    if (!names)
        return FALSE;
    const char *key = "postgresql.parameters.synchronous_standby_names";
    gboolean by_hand = json_at(dynamic, key) || patroni_member_has(config, leader, key);
    gboolean right = patroni_synchronous(config, leader).needed
                         ? *names && patroni_is_quorum(dynamic) == g_str_has_prefix(names, "ANY ")
                         : by_hand || !*names;
    return right ||
           error_set(
               error, ERROR_INPUT,
               "synchronous_standby_names is '%s', which is not the synchronous_mode asked for",
               names);
}

gboolean patroni_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                               GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    Instance primary = {0};
    g_autoptr(json_t) live = find(deployment, NULL, &primary, error)
                                 ? ask(&primary, "GET", "/config", NULL, error)
                                 : NULL;
    if (!live || !patroni_config_is_live(config, live, error))
        return FALSE;
    json_object_set(settings, "patroni", live);
    json_put(settings, "parameters", json_object());
    *timers = patroni_timers(live);
    patroni_find_remedies(deployment, config, live);
    patroni_declare_design(deployment, live);
    return check_mode(deployment, &primary, error) &&
           remedies_read_postgres(deployment, &primary, "postgresql.parameters", error) &&
           instance_check_parameters(deployment, &primary,
                                     json_at(config->dynamic, "postgresql.parameters"),
                                     json_at(settings, "parameters"), error);
}

static json_t *member_name(const json_t *cluster, const Instance *instance) {
    const json_t *members = json_at(cluster, "members");
    for (size_t i = 0; i < json_array_size(members); i++)
        if (g_strcmp0(json_text_at(json_array_get(members, i), "host"), instance->address) == 0)
            return json_at(json_array_get(members, i), "name");
    return NULL;
}

/* The body of the request, and the primary to which it goes. */
static json_t *switchover_request(Deployment *deployment, Node *to, Instance *primary,
                                  GError **error) {
    Instance candidate = {0};
    if (!find(deployment, NULL, primary, error) || (to && !find(deployment, to, &candidate, error)))
        return NULL;
    g_autoptr(json_t) cluster = ask(primary, "GET", "/cluster", NULL, error);
    return cluster ? json_pack("{sO* sO*}", "leader", member_name(cluster, primary), "candidate",
                               to ? member_name(cluster, &candidate) : NULL)
                   : NULL;
}

gboolean patroni_switchover(Deployment *deployment, Node *to, GError **error) {
    Instance primary = {0};
    json_t *request = switchover_request(deployment, to, &primary, error);
    return request && tell(&primary, "POST", "/switchover", request, error);
}

gboolean patroni_begin_switchover(Deployment *deployment, Node *to, GError **error) {
    Instance primary = {0};
    json_t *request = switchover_request(deployment, to, &primary, error);
    g_autofree char *url = url_of(&primary, "/switchover");
    if (request)
        call_forget(node_begin_http(primary.node, "POST", url, request, ORDER_PATIENCE));
    return request != NULL;
}

gboolean patroni_reaches_store(Node *node, const Claims *claims) {
    for (int i = 0; i < claims->source_count; i++) {
        const ClaimSource *source = &claims->sources[i];
        g_autoptr(json_t) reach =
            call_finish(node_begin_reach(node, source->node->address, source->port, SECONDS(1)),
                        SECONDS(5), NULL);
        if (json_is_true(json_at(reach, "reached")))
            return TRUE;
    }
    return FALSE;
}

gboolean patroni_patch_config(Deployment *deployment, json_t *patch, GError **error) {
    Claims claims = {0};
    if (!claims_get(deployment, &claims, error))
        return FALSE;
    /* In a partition only some members can reach the control store. */
    for (int i = 0; i < claims.count; i++) {
        g_autofree char *url =
            g_strdup_printf("http://%s:%d/config", claims.instances[i].address, PATRONI_API_PORT);
        g_autoptr(json_t) answer = patroni_reaches_store(claims.instances[i].node, &claims)
                                       ? node_http(claims.instances[i].node, "PATCH", url,
                                                   json_incref(patch), SECONDS(5), NULL)
                                       : NULL;
        if (answer) {
            json_merge_patch(patroni_config_of(deployment)->dynamic, patch);
            return TRUE;
        }
    }
    return error_set(error, ERROR_FAILED, "no Patroni member could change the configuration");
}

gboolean patroni_set_synchronous(Deployment *deployment, int standbys, GError **error) {
    const json_t *dynamic = patroni_config_of(deployment)->dynamic;
    g_autoptr(json_t) change = json_pack(
        "{so si}", "synchronous_mode",
        standbys && patroni_is_quorum(dynamic) ? json_string("quorum") : json_boolean(standbys),
        "synchronous_node_count", MAX(standbys, 1));
    return patroni_patch_config(deployment, change, error);
}

json_t *patroni_get(const Instance *instance, const char *path, GError **error) {
    return ask(instance, "GET", path, NULL, error);
}

gboolean patroni_tell(Deployment *deployment, Node *node, const char *path, json_t *body,
                      GError **error) {
    g_autoptr(json_t) taken = body;
    Instance instance = {0};
    return find(deployment, node, &instance, error) &&
           tell(&instance, "POST", path, g_steal_pointer(&taken), error);
}

gboolean patroni_recreate(Deployment *deployment, Node *node, GError **error) {
    return patroni_tell(deployment, node, "/reinitialize", json_pack("{sb}", "force", TRUE), error);
}

gboolean patroni_restart(Deployment *deployment, Node *node, GError **error) {
    return patroni_tell(deployment, node, "/restart", json_object(), error);
}

/* The candidate is asked, since there may be no leader. */
gboolean patroni_failover(Deployment *deployment, Node *to, GError **error) {
    Instance candidate = {0};
    g_autoptr(json_t) cluster =
        find(deployment, to, &candidate, error) ? patroni_get(&candidate, "/cluster", error) : NULL;
    return cluster &&
           tell(&candidate, "POST", "/failover",
                json_pack("{sO*}", "candidate", member_name(cluster, &candidate)), error);
}

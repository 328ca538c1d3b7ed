/* What an operator's cluster says of itself: through its object, or through Patroni's keys. */
#include "common/error.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/operator.h"
#include "stacks/patroni/members.h"
#include "stacks/postgres/instance.h"
#include "stacks/postgres/remedies.h"

json_t *operator_live(const Deployment *deployment, GError **error) {
    return kube_get(pods_kube(deployment), operator_lab_of(deployment)->op->path, SECONDS(10),
                    error);
}

static void read_roles(const Deployment *deployment, const json_t *store, const json_t *pods,
                       Claims *claims) {
    const Operator *op = operator_lab_of(deployment)->op;
    if (op->patroni.scope) {
        patroni_kube_roles(&op->patroni, store, pods, claims);
        return;
    }
    const char *current = json_text_at(store, op->primary);
    double awaited = 0;
    gboolean any_counts =
        formula_value(op->synchronous, store, NULL, &awaited, NULL) && awaited > 0;
    size_t i;
    json_t *pod;
    json_array_foreach (pods, i, pod) {
        Instance *instance = &claims->instances[i];
        const char *role = kube_label(pod, op->role_label);
        instance->primary = !g_strcmp0(role, op->primary_label);
        instance->synchronous = any_counts && !g_strcmp0(role, op->standby_label);
        if (current && !g_strcmp0(kube_name(pod), current))
            claims->primary = instance->node;
    }
}

void operator_claims(Deployment *deployment) {
    OperatorLab *lab = operator_lab_of(deployment);
    const Operator *op = lab->op;
    if (!lab->asking)
        lab->asking = pods_claims_new(
            deployment, op->patroni.scope ? patroni_kube_path(&op->patroni) : op->path, read_roles);
    pods_claims_begin(lab->asking);
}

gboolean operator_is_up(Deployment *deployment, GError **why_not) {
    const Yaml *healthy = operator_lab_of(deployment)->op->healthy;
    g_autoptr(json_t) live = operator_live(deployment, why_not);
    for (guint i = 0; live && healthy && i < healthy->count; i++) {
        const char *path = healthy->keys[i]->text;
        g_autoptr(json_t) wanted = yaml_to_json(healthy->items[i]);
        if (json_equal(wanted, json_at(live, path)))
            continue;
        g_autofree char *found = json_line(json_at(live, path) ?: json_null());
        return error_set(why_not, ERROR_FAILED, "%s is %s", path, found);
    }
    return live && pods_ready(deployment, why_not);
}

/* Patroni's dynamic configuration, once its keys show a whole cluster. */
static json_t *read_patroni(Deployment *deployment, GError **why_not) {
    const OperatorLab *lab = operator_lab_of(deployment);
    g_autoptr(json_t) names = NULL;
    g_autoptr(json_t) keys = patroni_kube_read(deployment, &lab->op->patroni, &names, why_not);
    g_autoptr(json_t) dynamic = patroni_key_parsed(keys, "config");
    if (keys && !dynamic)
        error_set(why_not, ERROR_FAILED, "Patroni's scope %s has no configuration",
                  lab->op->patroni.scope);
    PatroniConfig config = {.dynamic = dynamic, .instances = lab->instances};
    return dynamic && patroni_has_recorded(&config, keys, names, why_not)
               ? g_steal_pointer(&dynamic)
               : NULL;
}

static gboolean count_awaited(Deployment *deployment, double *awaited, GError **why_not) {
    const OperatorLab *lab = operator_lab_of(deployment);
    if (!lab->op->patroni.scope) {
        g_autoptr(json_t) live = operator_live(deployment, why_not);
        return live && formula_value(lab->op->synchronous, live, NULL, awaited, why_not);
    }
    g_autoptr(json_t) dynamic = read_patroni(deployment, why_not);
    *awaited = MIN(patroni_synchronous_count(dynamic), lab->instances - 1);
    return dynamic != NULL;
}

gboolean operator_is_replicating(Deployment *deployment, GError **why_not) {
    Instance primary;
    double awaited = 0;
    return count_awaited(deployment, &awaited, why_not) &&
           claims_get_primary(deployment, &primary, why_not) &&
           instance_replicating(deployment, &primary, operator_lab_of(deployment)->instances - 1,
                                (int)awaited, why_not);
}

/* Without a word of the operator's, ready pods alone would say too little. */
gboolean operator_converged(Deployment *deployment, GError **why_not) {
    return operator_is_up(deployment, why_not) && (operator_lab_of(deployment)->op->healthy ||
                                                   operator_is_replicating(deployment, why_not));
}

static gboolean read_patroni_settings(Deployment *deployment, Micros node_grace, json_t *settings,
                                      Timers *timers, GError **error) {
    const OperatorLab *lab = operator_lab_of(deployment);
    Arena *arena = deployment_arena(deployment);
    json_t *live = read_patroni(deployment, error);
    if (!live)
        return FALSE;
    json_put(settings, "patroni", live);
    *timers = patroni_timers(live);
    patroni_kube_timers(timers, node_grace);
    PatroniPlace place = {arena_printf(arena, "%s.", lab->op->patroni_settings),
                          arena_printf(arena, "In the %s", lab->op->kind)};
    PatroniConfig config = {.dynamic = json_at(lab->asked, lab->op->patroni_settings),
                            .instances = lab->instances};
    patroni_find_dynamic_remedies(deployment, &place, &config, live);
    patroni_declare_design(deployment, live);
    return patroni_config_is_live(&config, live, error) &&
           patroni_config_suits(&config, json_text_at(deployment->versions, "patroni") ?: "",
                                error);
}

static gboolean read_postgres(Deployment *deployment, json_t *settings, GError **error) {
    const OperatorLab *lab = operator_lab_of(deployment);
    Instance primary;
    g_autoptr(json_t) pod = claims_get_primary(deployment, &primary, error)
                                ? pods_instance_on(deployment, primary.node, error)
                                : NULL;
    json_object_set(deployment->versions, "image",
                    json_at(json_array_get(json_at(pod, "spec.containers"), 0), "image"));
    g_autoptr(json_t) asked = json_object();
    for (const char *const *path = lab->op->parameters; *path; path++)
        json_object_update_missing(asked, json_at(lab->asked, *path));
    json_put(settings, "parameters", json_object());
    return pod && remedies_read_postgres(deployment, &primary, *lab->op->parameters, error) &&
           instance_check_parameters(deployment, &primary, asked, json_at(settings, "parameters"),
                                     error);
}

gboolean operator_read_live(Deployment *deployment, const json_t *live, json_t *settings,
                            Timers *timers, GError **error) {
    const Operator *op = operator_lab_of(deployment)->op;
    Micros node_grace = 0;
    if (!pods_node_grace(deployment, settings, &node_grace, error))
        return FALSE;
    for (const char *const *path = op->keep; !op->patroni.scope && *path; path++)
        if (json_at(live, *path))
            json_put(settings, *path + strlen("spec."), json_deep_copy(json_at(live, *path)));
    return (op->patroni.scope
                ? read_patroni_settings(deployment, node_grace, settings, timers, error)
                : formula_timers(op->timers, live, node_grace, timers, error)) &&
           read_postgres(deployment, settings, error);
}

gboolean operator_read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                                GError **error) {
    g_autoptr(json_t) live = operator_live(deployment, error);
    return live && operator_read_live(deployment, live, settings, timers, error);
}

/* From the user's manifests, or a shipped one, to the cluster that the lab asks for. Only what the
 * description lists is taken, so that nothing reaches the user's backups or peers. */
#include "common/error.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/manifests.h"
#include "stacks/operator/formula.h"
#include "stacks/operator/operator.h"
#include "stacks/operator/template.h"
#include "stacks/postgres/instance.h"
#include "stacks/zones.h"

const Yaml *operator_find_cluster(Deployment *deployment, GError **error) {
    const Operator *op = operator_of(deployment->stack);
    const char *wanted = json_at(deployment->overrides, "cluster")
                             ? cluster_override(deployment, "cluster")->text
                             : NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    const Yaml *object = NULL, *found = NULL;
    int count = 0;
    for (guint i = 0; (object = cluster_file(deployment, i)); i++) {
        if (!manifest_is(object, op->group, op->kind))
            continue;
        g_autofree char *name = manifest_name(object);
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
        if (!wanted || manifest_is_called(object, wanted)) {
            found = object;
            count++;
        }
    }
    if (count == 1)
        return found;
    if (!count && !names->len) {
        yaml_error(deployment->cluster, error, "there is no %s %s here", op->title, op->kind);
        error_hint(error, "give the manifest with 'kind: %s' too, or choose another --stack",
                   op->kind);
        return NULL;
    }
    if (count)
        yaml_error(found, error, "this is one of %d %ss, and a run tests one", count, op->kind);
    else
        error_set(error, ERROR_INPUT, "--set cluster: there is no %s '%.60s'", op->kind, wanted);
    error_hint(error, "choose with --set cluster=NAME, of: %.400s", names->str);
    return NULL;
}

json_t *operator_overrides(const Deployment *deployment, const char *const *own_keys) {
    json_t *overrides = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach (deployment->overrides, key, value)
        if (!g_strv_contains(own_keys, key) &&
            !g_strv_contains(STRV("cluster", ZONE_LATENCY_KEY), key) &&
            !g_str_has_prefix(key, "nodes."))
            json_object_set(overrides, key + (g_str_has_prefix(key, "spec.") ? strlen("spec.") : 0),
                            value);
    return overrides;
}

/* A parameter's name may have dots. */
static gboolean set_parameter(json_t *asked, const char *section, const char *name,
                              const json_t *value) {
    if (instance_parameter_is_reserved(name))
        return FALSE;
    if (!json_is_object(json_at(asked, section)))
        json_put(asked, section, json_object());
    g_autofree char *text = instance_value_text(value);
    if (json_is_null(value))
        json_object_del(json_at(asked, section), name);
    else
        json_object_set_new(json_at(asked, section), name, json_text(text));
    return TRUE;
}

static json_t *take(const Operator *op, const json_t *yours) {
    json_t *asked = json_pack("{s{}}", "spec"), *value = NULL;
    const char *name = NULL;
    for (const char *const *path = op->keep; *path; path++)
        if (json_at(yours, *path))
            json_put(asked, *path, json_deep_copy(json_at(yours, *path)));
    for (const char *const *path = op->parameters; *path; path++)
        json_object_foreach (json_at(yours, *path), name, value)
            set_parameter(asked, *path, name, value);
    return asked;
}

static const char *below(const char *path, const char *section) {
    return g_str_has_prefix(path, section) && path[strlen(section)] == '.'
               ? path + strlen(section) + 1
               : NULL;
}

static gboolean override(const Operator *op, json_t *asked, const char *key, json_t *value,
                         GError **error) {
    g_autofree char *path = g_strconcat("spec.", key, NULL);
    for (const char *const *section = op->parameters; *section; section++)
        if (below(path, *section))
            return set_parameter(asked, *section, below(path, *section), value) ||
                   error_set(error, ERROR_INPUT, "--set: only the lab may set %s", path);
    gboolean is_kept = g_strv_contains(op->keep, path);
    for (const char *const *kept = op->keep; *kept; kept++)
        is_kept |= below(path, *kept) != NULL;
    if (!is_kept)
        return error_unknown(error, "field", path, op->keep) || error_context(error, "--set");
    g_autoptr(json_t) patch = json_object();
    json_put(patch, path, json_incref(value));
    json_merge_patch(asked, patch);
    return TRUE;
}

static gboolean count_instances(Deployment *deployment, const json_t *yours, GError **error) {
    OperatorLab *lab = operator_lab_of(deployment);
    if (json_at(deployment->overrides, "instances"))
        return yaml_int(cluster_override(deployment, "instances"), 1, STACK_MAX_INSTANCES,
                        &lab->instances, error);
    double count = 0;
    if (!formula_value(lab->op->instances, yours, NULL, &count, NULL) || count < 1 ||
        count > STACK_MAX_INSTANCES)
        return yaml_error(yaml_get(lab->given, "spec"), error, "expected 1 to %d instances, at %s",
                          STACK_MAX_INSTANCES,
                          lab->op->instances->text ?: "the description's cluster.instances") ||
               error_hint(error, "--set instances=N gives their number instead");
    lab->instances = (int)count;
    return TRUE;
}

/* Of each key below `path` that was not taken, only the name is shown. */
static void note_rest(Deployment *deployment, const char *path, const Yaml *yours,
                      const json_t *taken) {
    const Operator *op = operator_lab_of(deployment)->op;
    for (guint i = 0; yours->keys && i < yours->count; i++) {
        const char *key = yours->keys[i]->text;
        g_autofree char *inner = g_strjoin(".", path, key, NULL);
        gboolean deciding = FALSE;
        for (const char *const *one = op->deciding; *one; one++)
            deciding |=
                g_str_equal(inner, *one) || below(inner, *one) ||
                (below(*one, inner) && manifest_at(operator_lab_of(deployment)->given, *one));
        if (json_object_get(taken, key))
            note_rest(deployment, inner, yours->items[i], json_object_get(taken, key));
        else
            deployment_differs(
                deployment,
                (Difference){inner, "is set",
                             manifest_at(op->template, inner) ? "is another" : "is left out",
                             deciding});
    }
}

/* What is kept must give the same cluster and the same differences when the run is repeated. */
static void note_differences(Deployment *deployment) {
    const OperatorLab *lab = operator_lab_of(deployment);
    const char *counted = strrchr(lab->op->instances->text ?: "", '.');
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    const Yaml *object = NULL, *spec = yaml_get(lab->given, "spec");
    if (deployment->users_files)
        note_rest(deployment, "spec", spec, json_at(lab->asked, "spec"));
    deployment->kept_files = json_array();
    for (guint i = 0; (object = cluster_file(deployment, i)); i++) {
        const char *kind = manifest_text(object, "kind") ?: "a document without a kind";
        json_t *kept = manifest_heading(object);
        json_array_append_new(deployment->kept_files, kept);
        if (object == lab->given) {
            json_put(kept, "spec", manifest_hidden(spec, STRV(counted ? counted + 1 : NULL)));
            json_merge_patch(kept, lab->asked);
        } else if (g_hash_table_add(kinds, (char *)kind)) {
            deployment_differs(deployment, (Difference){kind, "is among your files", "is left out",
                                                        manifest_kind_decides(kind)});
        }
    }
}

gboolean operator_plan(Deployment *deployment, GError **error) {
    OperatorLab *lab = deployment->state = g_new0(OperatorLab, 1);
    const Operator *op = lab->op = operator_of(deployment->stack);
    const Yaml *spec = (lab->given = operator_find_cluster(deployment, error))
                           ? yaml_require(lab->given, "spec", error)
                           : NULL;
    if (!spec || !yaml_expect(spec, YAML_MAP, error))
        return FALSE;
    g_autoptr(json_t) yours = yaml_to_json(lab->given);
    lab->asked = take(op, yours);
    note_differences(deployment);
    g_autoptr(json_t) overrides = operator_overrides(deployment, STRV("instances"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (overrides, key, value)
        if (!override(op, lab->asked, key, value, error))
            return FALSE;
    if (!count_instances(deployment, yours, error))
        return FALSE;
    if (!yaml_get(op->operations, "rolling_update"))
        deployment->never_rolls = "the operator's description has no rolling_update";
    pods_plan(deployment, lab->instances);
    return TRUE;
}

void operator_complete(Deployment *deployment) {
    const OperatorLab *lab = operator_lab_of(deployment);
    g_autoptr(json_t) values = json_pack("{si sO* so}", "instances", lab->instances, "image",
                                         json_at(deployment->site->options, "image"),
                                         "node_affinity", pods_node_affinity(deployment));
    g_autoptr(json_t) own = template_fill(lab->op->template, values, lab->asked);
    json_merge_patch(lab->asked, own);
    json_put(lab->asked, "apiVersion", json_string(lab->op->api_version));
    json_put(lab->asked, "kind", json_string(lab->op->kind));
    json_put(lab->asked, "metadata.name", json_string(OPERATOR_CLUSTER_NAME));
}

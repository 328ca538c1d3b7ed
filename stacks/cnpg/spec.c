#include "stacks/cnpg/spec.h"

#include "common/error.h"

/* A production manifest must not reach its backups or its peers from here, or wait for nodes,
 * volumes and secrets that kind lacks. */
static const char *const foreign[] = {
    "affinity",
    "backup",
    "bootstrap.initdb.import",
    "bootstrap.initdb.postInitApplicationSQL",
    "bootstrap.initdb.postInitApplicationSQLRefs",
    "bootstrap.initdb.postInitSQL",
    "bootstrap.initdb.postInitSQLRefs",
    "bootstrap.initdb.postInitTemplateSQL",
    "bootstrap.initdb.postInitTemplateSQLRefs",
    "bootstrap.initdb.secret",
    "bootstrap.pg_basebackup",
    "bootstrap.recovery",
    "certificates",
    "env",
    "envFrom",
    "ephemeralVolumeSource",
    "externalClusters",
    "imageCatalogRef",
    "imagePullPolicy",
    "imagePullSecrets",
    "inheritedMetadata",
    "managed",
    "monitoring",
    "plugins",
    "podSelectorRefs",
    "postgresql.extensions",
    "postgresql.ldap",
    "postgresql.pg_hba",
    "postgresql.synchronous.standbyNamesPost",
    "postgresql.synchronous.standbyNamesPre",
    "priorityClassName",
    "projectedVolumeTemplate",
    "replica",
    "resources",
    "schedulerName",
    "serviceAccountName",
    "serviceAccountTemplate",
    "storage",
    "superuserSecret",
    "tablespaces",
    "topologySpreadConstraints",
    "walStorage",
};

static const char *const deciding[] = {
    "instances",       "postgresql.synchronous", "minSyncReplicas",
    "maxSyncReplicas", "smartShutdownTimeout",   "stopDelay",
    "failoverDelay",   "switchoverDelay",        "livenessProbeTimeout",
    "probes",          "primaryLease",
};

static gboolean remove_path(json_t *root, const char *path) {
    const char *dot = strrchr(path, '.');
    g_autofree char *parent = dot ? g_strndup(path, dot - path) : NULL;
    return json_object_del(dot ? json_at(root, parent) : root, dot ? dot + 1 : path) == 0;
}

static gboolean check_manifest(const Yaml *manifest, GError **error) {
    const Yaml *spec = yaml_require(manifest, "spec", error);
    int instances = 0;
    return spec && yaml_expect(spec, YAML_MAP, error) && yaml_require(spec, "instances", error) &&
           yaml_int(yaml_get(spec, "instances"), 1, STACK_MAX_INSTANCES, &instances, error);
}

/* PostgreSQL's parameters are strings here, and their names may have dots. */
static void override(json_t *spec, const char *key, const json_t *value) {
    static const char parameters[] = "postgresql.parameters.";
    if (g_str_has_prefix(key, parameters) && json_is_null(value)) {
        json_object_del(json_at(spec, "postgresql.parameters"), key + strlen(parameters));
        return;
    }
    if (!g_str_has_prefix(key, parameters)) {
        if (json_is_null(value))
            remove_path(spec, key);
        else
            json_put(spec, key, json_deep_copy(value));
        return;
    }
    g_autofree char *text = json_is_string(value)    ? g_strdup(json_string_value(value))
                            : json_is_boolean(value) ? g_strdup(json_is_true(value) ? "on" : "off")
                                                     : json_line(value);
    if (!json_is_object(json_at(spec, "postgresql.parameters")))
        json_put(spec, "postgresql.parameters", json_object());
    json_object_set_new(json_at(spec, "postgresql.parameters"), key + strlen(parameters),
                        json_text(text));
}

/* A buffer's size, whose unit is a page unless it names another. */
static double megabytes_of(const char *size) {
    static const struct {
        const char *unit;
        double megabytes;
    } units[] = {{"", 1.0 / 128}, {"kB", 1.0 / 1024}, {"MB", 1}, {"GB", 1024}, {"TB", 1 << 20}};
    char *unit = NULL;
    double number = g_ascii_strtod(size, &unit);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_equal(unit + strspn(unit, " "), units[i].unit))
            return number * units[i].megabytes;
    return 0;
}

/* Every instance runs on this machine, whose nodes have no huge pages and one label for places. */
static void fit_to_lab(json_t *spec) {
    static const struct {
        const char *name;
        int megabytes;
    } most[] = {{"shared_buffers", 256}, {"wal_buffers", 16}};
    json_t *parameters = json_at(spec, "postgresql.parameters");
    for (size_t i = 0; i < G_N_ELEMENTS(most); i++)
        if (megabytes_of(json_text_at(parameters, most[i].name) ?: "") > most[i].megabytes)
            json_put(parameters, most[i].name, json_sprintf("%dMB", most[i].megabytes));
    if (g_strcmp0(json_text_at(parameters, "huge_pages") ?: "try", "try") != 0)
        json_put(parameters, "huge_pages", json_string("off"));
    json_t *constraint = json_at(spec, "postgresql.syncReplicaElectionConstraint");
    if (json_array_size(json_at(constraint, "nodeLabelsAntiAffinity")))
        json_put(constraint, "nodeLabelsAntiAffinity",
                 json_pack("[s]", "topology.kubernetes.io/zone"));
    json_put(spec, "storage.size", json_string("1Gi"));
    /* The operator would refuse a request for memory that is below shared_buffers. */
    json_put(spec, "resources.requests.cpu", json_string("100m"));
    json_put(spec, "imagePullPolicy", json_string("IfNotPresent"));
}

static int number_at(const json_t *spec, const char *path, int fallback) {
    json_t *value = json_at(spec, path);
    return json_is_integer(value) ? (int)json_integer_value(value) : fallback;
}

static gboolean check_counts(const Yaml *manifest, const json_t *spec, GError **error) {
    int instances = number_at(spec, "instances", 0);
    if (instances < 1 || instances > STACK_MAX_INSTANCES)
        return error_set(error, ERROR_INPUT, "--set instances: give a number from 1 to %d",
                         STACK_MAX_INSTANCES);
    int standbys =
        MIN(instances - 1,
            number_at(spec, "postgresql.synchronous.maxStandbyNamesFromCluster", instances));
    int awaited = number_at(spec, "postgresql.synchronous.number", 0);
    return awaited <= standbys ||
           yaml_error(yaml_get(manifest, "spec"), error,
                      "a commit waits for %d standbys, and the Cluster itself offers %d", awaited,
                      standbys) ||
           error_hint(error, "the lab has no other standbys; --set postgresql.synchronous.number "
                             "or instances");
}

json_t *cnpg_spec(const Yaml *manifest, const json_t *overrides, json_t *left_out, GError **error) {
    if (!check_manifest(manifest, error))
        return NULL;
    g_autoptr(json_t) spec = yaml_to_json(yaml_get(manifest, "spec"));
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++)
        if (remove_path(spec, foreign[i]))
            json_array_append_new(left_out, json_string(foreign[i]));
    fit_to_lab(spec);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)overrides, key, value)
        override(spec, key, value);
    return check_counts(manifest, spec, error) ? g_steal_pointer(&spec) : NULL;
}

int cnpg_spec_smart_shutdown(const json_t *spec) {
    int smart = number_at(spec, "smartShutdownTimeout", 180);
    return number_at(spec, "stopDelay", 1800) > smart ? smart : 0;
}

void cnpg_spec_make_effective(json_t *cluster) {
    json_put(cluster, "spec.smartShutdownTimeout",
             json_integer(cnpg_spec_smart_shutdown(json_at(cluster, "spec"))));
}

/* The operator adds defaults, and leaves out what is false or zero. */
static gboolean is_honoured(const json_t *asked, const json_t *live) {
    if (!json_is_object(asked))
        return !asked || json_equal(asked, live) ||
               (!live && (json_is_false(asked) || json_is_null(asked) ||
                          (json_is_integer(asked) && json_integer_value(asked) == 0)));
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)asked, key, value)
        if (!is_honoured(value, json_object_get(live, key)))
            return FALSE;
    return TRUE;
}

gboolean cnpg_spec_settings(const json_t *asked, const json_t *live, json_t *settings,
                            GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(deciding); i++) {
        json_t *value = json_at(live, deciding[i]);
        if (!is_honoured(json_at(asked, deciding[i]), value)) {
            g_autofree char *wanted = json_line(json_at(asked, deciding[i]));
            g_autofree char *found = json_line(value ? value : json_null());
            return error_set(error, ERROR_INPUT, "the Cluster's %s is %s, not %s as asked",
                             deciding[i], found, wanted);
        }
        if (value)
            json_put(settings, deciding[i], json_deep_copy(value));
    }
    return TRUE;
}

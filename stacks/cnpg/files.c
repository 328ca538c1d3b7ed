#include "stacks/cnpg/files.h"

#include "common/error.h"
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/cnpg/spec.h"
#include "stacks/manifests.h"
#include "stacks/operator/operator.h"

/* The kind of image that has Barman Cloud. */
#define IMAGE_OF_MAJOR "ghcr.io/cloudnative-pg/postgresql:%d-system-trixie"

enum { MOST_POOLERS = 5 };

/* Those that change how the operator behaves, each with the field that it overrules, if any. */
static const char *const kept_annotations[][2] = {
    {"alpha.cnpg.io/failoverQuorum", "postgresql.synchronous"},
    {"alpha.cnpg.io/livenessPinger", "probes.liveness.isolationCheck"},
    {"cnpg.io/reconcilePodSpec", NULL},
    {"cnpg.io/skipEmptyWalArchiveCheck", NULL},
    {"cnpg.io/skipWalArchiving", NULL},
    {"cnpg.io/validation", NULL},
};

static gboolean read_switch(Deployment *deployment, const char *key, gboolean *on, GError **error) {
    return !json_at(deployment->overrides, key) ||
           yaml_bool(cluster_override(deployment, key), on, error);
}

/* An annotation would undo a --set of its own setting, or outlive the field that it needs. */
static gboolean is_overruled(json_t *overrides, const char *field) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (overrides, key, value)
        if (field && g_str_has_prefix(key, field) &&
            (g_str_equal(key, field) || strstr(key, "failoverQuorum") ||
             strstr(key, "isolationCheck")))
            return TRUE;
    return FALSE;
}

static json_t *read_annotations(const Yaml *cluster, json_t *overrides) {
    const Yaml *given = manifest_at(cluster, "metadata.annotations");
    json_t *kept = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(kept_annotations); i++) {
        const Yaml *value = yaml_get(given, kept_annotations[i][0]);
        if (value && value->text && !is_overruled(overrides, kept_annotations[i][1]))
            json_object_set_new(kept, kept_annotations[i][0], json_text(value->text));
    }
    return kept;
}

int cnpg_image_major(const char *image) {
    g_auto(GStrv) parts = g_regex_split_simple("^[^@]*:(\\d{1,3})(?![^@]*/)", image ?: "", 0, 0);
    return parts[0] && parts[1] ? (int)g_ascii_strtoll(parts[1], NULL, 10) : 0;
}

static const char *image_in(const Yaml *catalog, const char *major) {
    const Yaml *images = manifest_at(catalog, "spec.images");
    for (guint i = 0; images && i < images->count; i++)
        if (g_strcmp0(manifest_text(images->items[i], "major"), major) == 0)
            return manifest_text(images->items[i], "image");
    return NULL;
}

static const Yaml *find_catalog(Deployment *deployment, const Yaml *reference) {
    const char *kind = manifest_text(reference, "kind"), *name = manifest_text(reference, "name");
    const Yaml *object = NULL;
    for (guint i = 0; kind && name && (object = cluster_file(deployment, i)); i++)
        if (manifest_is(object, CNPG_GROUP, kind) && manifest_is_called(object, name))
            return object;
    return NULL;
}

static gboolean read_image(Deployment *deployment, CnpgFiles *files, GError **error) {
    const Yaml *reference = manifest_at(files->cluster, "spec.imageCatalogRef");
    files->major = cnpg_image_major(manifest_text(files->cluster, "spec.imageName"));
    if (!yaml_int(yaml_get(reference, "major"), 10, 999, &files->major, error))
        return FALSE;
    json_t *chosen = json_at(deployment->site->options, "image");
    if (chosen)
        json_object_set(files->spec, "imageName", chosen);
    files->catalog = find_catalog(deployment, reference);
    if (json_at(files->spec, "imageName") || !files->major)
        return TRUE;
    files->catalog_image =
        image_in(files->catalog, manifest_text(reference, "major"))
            ?: arena_printf(deployment_arena(deployment), IMAGE_OF_MAJOR, files->major);
    return TRUE;
}

static gboolean serves_writes(const Yaml *pooler, const Yaml *cluster) {
    const char *own = manifest_text(pooler, "metadata.namespace");
    const char *space = manifest_text(cluster, "metadata.namespace");
    return manifest_is(pooler, CNPG_GROUP, "Pooler") &&
           g_str_equal(manifest_text(pooler, "spec.type") ?: "rw", "rw") &&
           (!own || !space || g_str_equal(own, space)) &&
           g_strcmp0(manifest_text(pooler, "spec.cluster.name"),
                     manifest_text(cluster, "metadata.name")) == 0;
}

static gboolean read_pooler(Deployment *deployment, CnpgFiles *files, GError **error) {
    gboolean wanted = TRUE;
    if (!read_switch(deployment, "pooler", &wanted, error))
        return FALSE;
    const Yaml *object = NULL;
    for (guint i = 0; wanted && !files->pooler && (object = cluster_file(deployment, i)); i++)
        if (serves_writes(object, files->cluster))
            files->pooler = object;
    if (!files->pooler)
        return !wanted || !json_at(deployment->overrides, "pooler") ||
               error_set(error, ERROR_INPUT, "--set pooler: the Cluster has no Pooler of type rw");
    const Yaml *spec = yaml_get(files->pooler, "spec");
    int instances = 1;
    if (!yaml_int(yaml_get(spec, "instances"), 0, 1000, &instances, error))
        return FALSE;
    files->pooler_spec =
        json_pack("{si s{}}", "instances", CLAMP(instances, 1, MOST_POOLERS), "pgbouncer");
    for (const char *const *key = STRV("poolMode", "parameters", "image"); *key; key++) {
        const Yaml *value = yaml_get(yaml_get(spec, "pgbouncer"), *key);
        if (value)
            json_object_set_new(json_at(files->pooler_spec, "pgbouncer"), *key,
                                yaml_to_json(value));
    }
    return TRUE;
}

static gboolean archives_wal(const Yaml *spec) {
    const Yaml *plugins = yaml_get(spec, "plugins");
    gboolean archives = manifest_at(spec, "backup.barmanObjectStore") != NULL;
    for (guint i = 0; plugins && i < plugins->count; i++)
        archives |= g_strcmp0(manifest_text(plugins->items[i], "isWALArchiver"), "true") == 0 &&
                    g_strcmp0(manifest_text(plugins->items[i], "enabled"), "false") != 0;
    return archives;
}

static gboolean names_zone(const Yaml *node) {
    gboolean found = node && node->text && g_str_has_suffix(node->text, "kubernetes.io/zone");
    for (guint i = 0; node && i < node->count; i++)
        found |= names_zone(node->items[i]);
    return found;
}

/* The names are those of the workers' labels. */
static void spread_over_zones(Deployment *deployment, const Yaml *spec) {
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    gboolean spread = names_zone(yaml_get(spec, "affinity")) ||
                      names_zone(yaml_get(spec, "topologySpreadConstraints"));
    for (guint i = 0; spread && i < nodes->len; i++)
        ((Node *)nodes->pdata[i])->zone = g_strdup_printf("z%u", i + 1);
}

gboolean cnpg_files_read(Deployment *deployment, CnpgFiles *files, GError **error) {
    g_autoptr(json_t) overrides = operator_overrides(deployment, STRV("pooler", "archive"));
    *files =
        (CnpgFiles){.cluster = operator_find_cluster(deployment, error), .left_out = json_array()};
    if (!files->cluster ||
        !(files->spec = cnpg_spec(files->cluster, overrides, files->left_out, error)))
        return FALSE;
    const Yaml *spec = yaml_get(files->cluster, "spec");
    files->annotations = read_annotations(files->cluster, overrides);
    files->archives = archives_wal(spec) &&
                      g_strcmp0(json_string_value(json_object_get(files->annotations,
                                                                  "cnpg.io/skipWalArchiving")),
                                "enabled") != 0;
    if (!read_image(deployment, files, error) || !read_pooler(deployment, files, error) ||
        !read_switch(deployment, "archive", &files->archives, error))
        return FALSE;
    if (files->archives)
        json_object_del(files->annotations, "cnpg.io/skipWalArchiving");
    pods_plan(deployment, (int)json_integer_value(json_at(files->spec, "instances")));
    spread_over_zones(deployment, spec);
    cnpg_note_differences(deployment, files);
    return TRUE;
}

void cnpg_files_clear(CnpgFiles *files) {
    json_decref(files->spec);
    json_decref(files->annotations);
    json_decref(files->left_out);
    json_decref(files->pooler_spec);
}

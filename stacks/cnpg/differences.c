/* How the lab differs from the user's manifests, and what of them a run directory keeps. */
#include "common/text.h"
#include "stacks/cluster.h"
#include "stacks/cnpg/files.h"
#include "stacks/manifests.h"

/* The other fields that are left out change no verdict. */
static const Difference known[] = {
    {"affinity", "is your own placement", "has each instance on a worker of its own", FALSE},
    {"imagePullPolicy", "is set", "is IfNotPresent", FALSE},
    {"postgresql.extensions", "are mounted from images", "are left out", TRUE},
    {"postgresql.synchronous.standbyNamesPost", "names other standbys", "has none", TRUE},
    {"postgresql.synchronous.standbyNamesPre", "names other standbys", "has none", TRUE},
    {"replica", "is a replica of another cluster", "is a cluster of its own", TRUE},
    {"resources", "are your own", "are a request of 100m, and no limits", FALSE},
    {"storage", "is your own", "is a folder on the worker", FALSE},
    {"topologySpreadConstraints", "are your own", "has each instance in a zone of its own", FALSE},
};

/* Of what is left out, the scalars at these keys decide what the lab does, and are no secret. */
static const char *const telling[] = {"topologyKey", "isWALArchiver", "enabled", "major", NULL};

static void note(Deployment *deployment, const char *prefix, Difference difference) {
    g_autofree char *key = g_strconcat(prefix, difference.key, NULL);
    difference.key = key;
    deployment_differs(deployment, difference);
}

static void note_field(Deployment *deployment, const CnpgFiles *files, const char *field) {
    Difference difference = {field, "is set", "is left out", FALSE};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].key, field))
            difference = known[i];
    /* An archive decides whether a former primary can rejoin. */
    gboolean may_archive = g_str_equal(field, "plugins") ||
                           (g_str_equal(field, "backup") &&
                            manifest_at(files->cluster, "spec.backup.barmanObjectStore"));
    if (may_archive && files->archives)
        difference = (Difference){field, "is your own",
                                  "archives WAL to a store on the control plane", FALSE};
    else if (may_archive)
        difference = (Difference){field, "is set", "archives no WAL", TRUE};
    if (!g_str_equal(field, "imageCatalogRef"))
        note(deployment, "spec.", difference);
}

static void note_changed(Deployment *deployment, const CnpgFiles *files, const json_t *yours) {
    for (const char *const *name = STRV("shared_buffers", "wal_buffers", "huge_pages"); *name;
         name++) {
        g_autofree char *path = g_strconcat("postgresql.parameters.", *name, NULL);
        const char *own = json_text_at(yours, path), *lab = json_text_at(files->spec, path);
        if (!own || !lab || g_str_equal(own, lab))
            continue;
        g_autofree char *was = g_strdup_printf("is %.20s", own),
                        *is = g_strconcat("is ", lab, NULL);
        note(deployment, "spec.", (Difference){path, was, is, FALSE});
    }
    const char *labels = "postgresql.syncReplicaElectionConstraint.nodeLabelsAntiAffinity";
    if (json_at(yours, labels) && !json_equal(json_at(yours, labels), json_at(files->spec, labels)))
        note(deployment, "spec.",
             (Difference){labels, "are your own labels", "is the zone", FALSE});
    if (json_is_false(json_at(yours, "enableSuperuserAccess")))
        note(deployment, "spec.",
             (Difference){"enableSuperuserAccess", "is false", "is true", FALSE});
}

static void note_image(Deployment *deployment, const CnpgFiles *files) {
    const char *lab = files->catalog_image ?: json_text_at(files->spec, "imageName");
    const char *yours = manifest_text(files->cluster, "spec.imageName");
    gboolean from_catalog = manifest_at(files->cluster, "spec.imageCatalogRef") != NULL;
    if ((!yours && !from_catalog) || !lab || g_strcmp0(yours, lab) == 0 ||
        (files->catalog && files->catalog_image))
        return;
    g_autofree char *was = files->major ? g_strdup_printf("has PostgreSQL %d", files->major)
                                        : g_strdup("is another image");
    g_autofree char *is = g_strconcat("is ", lab, NULL);
    note(deployment, "spec.",
         (Difference){from_catalog ? "imageCatalogRef" : "imageName", was, is,
                      !files->major || cnpg_image_major(lab) != files->major});
}

static void note_annotations(Deployment *deployment, const CnpgFiles *files) {
    const Yaml *given = manifest_at(files->cluster, "metadata.annotations");
    for (guint i = 0; given && given->keys && i < given->count; i++) {
        const char *name = given->keys[i]->text;
        if (!json_object_get(files->annotations, name))
            note(deployment, "metadata.annotations.",
                 (Difference){name, "is set", "is left out", strstr(name, "cnpg.io/") != NULL});
    }
}

/* An annotation may hold a whole earlier manifest. */
static void keep_cluster(const CnpgFiles *files, json_t *kept) {
    const Yaml *spec = yaml_get(files->cluster, "spec");
    const Yaml *annotations = manifest_at(files->cluster, "metadata.annotations");
    if (annotations && annotations->keys) {
        json_put(kept, "metadata.annotations", manifest_hidden(annotations, telling));
        json_object_update(json_at(kept, "metadata.annotations"), files->annotations);
    }
    json_put(kept, "spec", yaml_to_json(spec));
    for (size_t i = 0; i < json_array_size(files->left_out); i++) {
        const char *field = json_string_value(json_array_get(files->left_out, i));
        if (!g_str_equal(field, "imageCatalogRef"))
            json_put(json_at(kept, "spec"), field,
                     manifest_hidden(manifest_at(spec, field), telling));
    }
}

/* Notes the keys of `given` that are not in `lab`, and keeps them without their values. */
static void keep_rest(Deployment *deployment, const char *prefix, const Yaml *given, json_t *lab) {
    for (guint i = 0; given && given->keys && i < given->count; i++) {
        const char *key = given->keys[i]->text;
        if (json_object_get(lab, key))
            continue;
        note(deployment, prefix, (Difference){key, "is set", "is left out", FALSE});
        json_object_set_new(lab, key, manifest_hidden(given->items[i], telling));
    }
}

static void keep_pooler(Deployment *deployment, const CnpgFiles *files, json_t *kept) {
    const Yaml *given = yaml_get(files->pooler, "spec");
    json_t *spec = json_deep_copy(files->pooler_spec);
    json_put(kept, "spec", spec);
    json_put(spec, "cluster.name", json_text(manifest_text(given, "cluster.name")));
    json_put(spec, "type", json_string("rw"));
    keep_rest(deployment, "Pooler spec.", given, spec);
    keep_rest(deployment, "Pooler spec.pgbouncer.", yaml_get(given, "pgbouncer"),
              json_at(spec, "pgbouncer"));
    g_autofree char *count = json_line(json_at(spec, "instances"));
    if (!g_str_equal(manifest_text(given, "instances") ?: "1", count))
        note(deployment, "Pooler spec.",
             (Difference){"instances", "is another number",
                          arena_printf(deployment_arena(deployment), "is %s", count), FALSE});
}

static void note_objects(Deployment *deployment, const CnpgFiles *files) {
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    const Yaml *object = NULL;
    deployment->kept_files = json_array();
    for (guint i = 0; (object = cluster_file(deployment, i)); i++) {
        const char *kind = manifest_text(object, "kind") ?: "a document without a kind";
        json_t *kept = manifest_heading(object);
        json_array_append_new(deployment->kept_files, kept);
        if (object == files->cluster)
            keep_cluster(files, kept);
        else if (object == files->pooler)
            keep_pooler(deployment, files, kept);
        else if (object == files->catalog && yaml_get(object, "spec"))
            json_put(kept, "spec", yaml_to_json(yaml_get(object, "spec")));
        else if (g_hash_table_add(kinds, (char *)kind))
            note(deployment, "",
                 (Difference){kind, "is among your files", "is left out",
                              manifest_kind_decides(kind) &&
                                  !(files->pooler && g_str_equal(kind, "Pooler"))});
    }
}

void cnpg_note_differences(Deployment *deployment, const CnpgFiles *files) {
    g_autoptr(json_t) yours = yaml_to_json(yaml_get(files->cluster, "spec"));
    note_annotations(deployment, files);
    for (size_t i = 0; i < json_array_size(files->left_out); i++)
        note_field(deployment, files, json_string_value(json_array_get(files->left_out, i)));
    note_changed(deployment, files, yours);
    note_image(deployment, files);
    note_objects(deployment, files);
}

/* How the lab's Cluster differs from the user's manifest. No value of the user's is shown. */
#include "stacks/cnpg/spec.h"

#include "common/text.h"

/* The other fields that are left out change no verdict. An archive decides whether a former primary
 * can rejoin. */
static const Difference known[] = {
    {"backup", "a WAL archive or backups", "left out", TRUE},
    {"plugins", "plugins, which may archive WAL", "left out", TRUE},
    {"replica", "a replica of another cluster", "a cluster of its own", TRUE},
    {"imageCatalogRef", "an image from a catalog", "the operator's default image, or --image",
     TRUE},
    {"affinity", "your own placement", "one instance on each worker", FALSE},
    {"resources", "your own", "requests of 100m and 256Mi, and no limits", FALSE},
    {"storage", "your own", "1Gi", FALSE},
    {"imagePullPolicy", "your own", "IfNotPresent", FALSE},
};

static void note_field(Deployment *deployment, const char *field) {
    Difference difference = {field, "set", "left out", FALSE};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].key, field))
            difference = known[i];
    g_autofree char *key = g_strconcat("spec.", field, NULL);
    difference.key = key;
    deployment_differs(deployment, difference);
}

/* The operator takes settings from annotations of its own, such as alpha.cnpg.io/failoverQuorum. */
static void note_annotations(Deployment *deployment, const Yaml *annotations) {
    for (guint i = 0; annotations && annotations->keys && i < annotations->count; i++) {
        const char *name = annotations->keys[i]->text;
        g_autofree char *key = g_strconcat("metadata.annotations.", name, NULL);
        deployment_differs(deployment,
                           (Difference){key, "set", "left out", strstr(name, "cnpg.io/") != NULL});
    }
}

/* For the run directory. An annotation may hold a whole earlier manifest. */
static json_t *without_values(const Yaml *manifest, const json_t *left_out) {
    g_autoptr(json_t) whole = yaml_to_json(manifest);
    json_t *annotations = json_at(whole, "metadata.annotations"), *value = NULL;
    const char *name = NULL;
    json_object_foreach (annotations, name, value)
        if (!g_strv_contains(STRV("true", "false"), json_string_value(value) ?: ""))
            json_object_set_new(annotations, name, json_string("***"));
    for (size_t i = 0; i < json_array_size(left_out); i++)
        json_put(json_at(whole, "spec"), json_string_value(json_array_get(left_out, i)),
                 json_string("***"));
    return json_pack("[{sO s{sO*} sO}]", "kind", json_at(whole, "kind"), "metadata", "annotations",
                     annotations, "spec", json_at(whole, "spec"));
}

void cnpg_note_differences(Deployment *deployment, const json_t *left_out) {
    const Yaml *spec = yaml_get(deployment->cluster, "spec");
    deployment->kept_files = without_values(deployment->cluster, left_out);
    note_annotations(deployment,
                     yaml_get(yaml_get(deployment->cluster, "metadata"), "annotations"));
    for (size_t i = 0; i < json_array_size(left_out); i++)
        note_field(deployment, json_string_value(json_array_get(left_out, i)));
    const Yaml *yours = yaml_get(spec, "imageName");
    const char *chosen = json_text_at(deployment->site->options, "image");
    if (yours && chosen && g_strcmp0(yours->text, chosen) != 0)
        deployment_differs(deployment,
                           (Difference){"spec.imageName", "another image", chosen, TRUE});
    gboolean superuser = TRUE;
    if (yaml_bool(yaml_get(spec, "enableSuperuserAccess"), &superuser, NULL) && !superuser)
        deployment_differs(deployment,
                           (Difference){"spec.enableSuperuserAccess", "false", "true", FALSE});
}

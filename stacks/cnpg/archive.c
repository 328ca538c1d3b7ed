#include "stacks/cnpg/archive.h"

#include "common/error.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/kube/pods.h"

#define STORE "backup.barmanObjectStore"

static gboolean go_without(Deployment *deployment, const char *image, GError **error) {
    if (json_at(deployment->overrides, "archive"))
        return error_set(error, ERROR_INPUT, "the image %s has no Barman Cloud", image) ||
               error_hint(error, "give --image one that has, such as the operator's -system- ones");
    deployment_differs(deployment,
                       (Difference){"WAL archive", "is there",
                                    "is left out, since the image has no Barman Cloud; give "
                                    "--image one of the operator's -system- images",
                                    TRUE});
    return TRUE;
}

static json_t *store_objects(const char *image, const Node *node) {
    json_t *objects = kube_shipped_manifest("stacks/cnpg/archive.yaml");
    g_autoptr(GBytes) program = shipped_read("stacks/cnpg/data/object_store.py");
    json_t *pod = json_at(kube_find(objects, "kind", "Pod"), "spec");
    json_put(kube_find(objects, "kind", "ConfigMap"), "data",
             json_pack("{ss}", "object_store.py", g_bytes_get_data(program, NULL)));
    json_put(pod, "nodeName", json_string(node->host));
    json_put(json_array_get(json_at(pod, "containers"), 0), "image", json_text(image));
    return objects;
}

gboolean cnpg_archive_start(Deployment *deployment, const char *image, json_t *spec,
                            GError **error) {
    g_autoptr(GPtrArray) control = site_controls(deployment->site);
    g_autofree char *said = pods_run(deployment, "barman", image,
                                     STRV("barman-cloud-wal-archive", "--version"), control, error);
    if (!said || !g_str_has_prefix(said, "barman-cloud-wal-archive "))
        return said && go_without(deployment, image, error);
    json_object_set_new(deployment->versions, "barman",
                        json_text(g_strstrip(said + strlen("barman-cloud-wal-archive "))));
    g_autoptr(json_t) objects = store_objects(image, control->pdata[0]);
    g_autofree char *address = kube_apply_all(pods_kube(deployment), objects, PODS_NAMESPACE, error)
                                   ? pods_service_address(deployment, "archive", error)
                                   : NULL;
    if (!address)
        return FALSE;
    json_put(spec, STORE ".endpointURL", json_sprintf("http://%s:9000", address));
    json_put(spec, STORE ".destinationPath", json_string("s3://wal/"));
    for (const char *const *key = STRV("accessKeyId", "secretAccessKey"); *key; key++) {
        g_autofree char *path = g_strconcat(STORE ".s3Credentials.", *key, NULL);
        json_put(spec, path, json_pack("{ss ss}", "name", "archive", "key", "key"));
    }
    return TRUE;
}

static gboolean has_archived(gpointer data, GError **why_not) {
    Deployment *deployment = data;
    Instance primary;
    if (!claims_get_primary(deployment, &primary, why_not))
        return FALSE;
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary.address);
    g_autoptr(json_t) rows =
        node_sql(primary.node, conninfo,
                 "SELECT CASE WHEN archived_count = 0 THEN pg_switch_wal() END AS switched "
                 "FROM pg_stat_archiver",
                 SECONDS(10), why_not);
    return rows && (json_is_null(json_at(json_array_get(rows, 0), "switched")) ||
                    error_set(why_not, ERROR_FAILED, "no WAL has been archived"));
}

gboolean cnpg_archive_await(Deployment *deployment, const json_t *spec, GError **error) {
    return !json_at(spec, STORE) || kube_wait(pods_kube(deployment), PODS_NAMESPACE, "the archive",
                                              has_archived, deployment, SECONDS(120), error);
}

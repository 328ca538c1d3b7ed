/* The user's manifests as they are: several documents, lists and folders. */

#include "lab/run/again.h"
#include "lab/run/plan.h"
#include "stacks/cnpg/cnpg.h"
#include "tests/support/testing.h"

#define API "apiVersion: postgresql.cnpg.io/v1\n"
#define CLUSTER(name) API "kind: Cluster\nmetadata: {name: " name "}\nspec:\n  instances: 3\n"
#define SECRET "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {word: hunter2}\n"
#define POOLER(cluster, more) \
    API "kind: Pooler\nmetadata: {name: p}\nspec: {cluster: {name: " cluster "}, " more "}\n"
#define PRODUCTION                                                                                 \
    "---\n# Source: empty.yaml\n---\n" SECRET "---\n" API                                          \
    "kind: Cluster\nmetadata:\n  name: shop\n"                                                     \
    "  annotations: {alpha.cnpg.io/failoverQuorum: 'true', cnpg.io/podPatch: hunter2}\n"           \
    "spec:\n  instances: 3\n  imageCatalogRef: {kind: ImageCatalog, name: absent, major: 16}\n"    \
    "  affinity: {topologyKey: topology.kubernetes.io/zone, nodeSelector: {pool: hunter2}}\n"      \
    "  plugins: [{isWALArchiver: true, parameters: {barmanObjectName: hunter2}}]\n"                \
    "  postgresql:\n    synchronous: {method: any, number: 1}\n"                                   \
    "    parameters: {shared_buffers: 8GB, wal_buffers: '512', huge_pages: 'on', work_mem: 1GB}\n" \
    "---\n" POOLER("shop", "type: ro") "---\n" POOLER("other", "instances: 1") "---\n" POOLER(     \
        "shop", "instances: 2, pgbouncer: {poolMode: transaction, authQuery: hunter2}")

static Plan *plan_of(const char *path, const char *const *sets) {
    g_autoptr(GError) error = NULL;
    Plan *plan = plan_create(&(RunSpec){.cluster = path, .sets = sets}, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)plan_destroy, plan);
    g_assert_cmpstr(plan->deployment.stack->name, ==, "cnpg");
    return plan;
}

static const char *file_of(const char *text) {
    return testing_file(testing_dir(), "mine.yaml", text);
}

static const CnpgFiles *files_of(const Plan *plan) {
    return cnpg_files_of(&plan->deployment);
}

static void assert_json(const json_t *value, const char *expected) {
    g_autoptr(Yaml) yaml = yaml_parse("test", expected, strlen(expected), NULL);
    g_autoptr(json_t) wanted = yaml_to_json(yaml);
    if (!json_equal(value, wanted))
        g_error("%s is not %s", json_line(value), expected);
}

/* Each with a '!' if it may change the verdict. */
static void assert_differences(const Plan *plan, const char *expected) {
    g_autoptr(GString) keys = g_string_new(NULL);
    const GArray *all = plan->deployment.differences;
    for (guint i = 0; all && i < all->len; i++) {
        const Difference *one = &g_array_index(all, Difference, i);
        g_string_append_printf(keys, "%s%s%s", i ? ", " : "", one->key,
                               one->may_change_verdict ? "!" : "");
    }
    g_assert_cmpstr(keys->str, ==, expected);
}

static void assert_production(const Plan *plan) {
    const CnpgFiles *files = files_of(plan);
    assert_json(files->annotations, "{alpha.cnpg.io/failoverQuorum: 'true'}");
    assert_json(json_at(files->spec, "postgresql.parameters"),
                "{shared_buffers: 256MB, wal_buffers: '512', huge_pages: 'off', work_mem: 1GB}");
    assert_json(files->pooler_spec, "{instances: 2, pgbouncer: {poolMode: transaction}}");
    g_assert_cmpstr(files->catalog_image, ==, "ghcr.io/cloudnative-pg/postgresql:16-system-trixie");
    g_assert_true(files->archives);
    g_assert_cmpstr(site_node(plan->deployment.site, "n2")->zone, ==, "z2");
    assert_differences(plan, "metadata.annotations.cnpg.io/podPatch!, spec.affinity, spec.plugins, "
                             "spec.postgresql.parameters.shared_buffers, "
                             "spec.postgresql.parameters.huge_pages, spec.imageCatalogRef, Secret, "
                             "Pooler, Pooler spec.pgbouncer.authQuery");
}

/* What a run directory keeps has no value that was left out, and gives the same lab. */
static void test_production(void) {
    Plan *plan = plan_of(file_of(PRODUCTION), NULL);
    assert_production(plan);
    g_autofree char *kept = json_line(plan->deployment.kept_files);
    g_assert_null(strstr(kept, "hunter2"));
    const char *dir = testing_dir();
    g_assert_true(again_keep_files(plan, dir, NULL));
    g_autofree char *folder = g_build_filename(dir, KEPT_CLUSTER, NULL);
    assert_production(plan_of(folder, NULL));
}

static void test_sets(void) {
    const CnpgFiles *files = files_of(plan_of(
        file_of(PRODUCTION),
        STRV("pooler=off", "archive=off", "imageName=mine:17", "nodes.n1.zone=a",
             "spec.postgresql.synchronous.failoverQuorum=false",
             "postgresql.parameters.work_mem=null", "postgresql.parameters.shared_buffers=1GB")));
    g_assert_true(!files->pooler && !files->archives && !files->catalog_image);
    assert_json(files->annotations, "{}");
    assert_json(json_at(files->spec, "postgresql.parameters"),
                "{shared_buffers: 1GB, wal_buffers: '512', huge_pages: 'off'}");
    for (const char *const *key = STRV("pooler", "archive", "nodes", "spec"); *key; key++)
        g_assert_null(json_at(files->spec, *key));
}

static void test_folder_and_list(void) {
    const char *dir = testing_dir();
    testing_file(dir, "a-secret.yaml", SECRET);
    testing_file(dir, "b.yml",
                 "kind: List\nitems:\n- {apiVersion: postgresql.cnpg.io/v1, kind: ImageCatalog,\n"
                 "   metadata: {name: own}, spec: {images: [{major: 15, image: old}, "
                 "{major: 16, image: 'own:pg16'}]}}\n");
    testing_file(dir, "c.yaml",
                 CLUSTER("a") "  imageCatalogRef: {kind: ImageCatalog, name: own, major: 16}");
    testing_file(dir, "notes.txt", "{{");
    Plan *plan = plan_of(dir, NULL);
    g_assert_cmpstr(files_of(plan)->catalog_image, ==, "own:pg16");
    assert_differences(plan, "Secret");
}

static void test_refusals(void) {
    static const char *const cases[][3] = {
        {CLUSTER("a") "---\n" CLUSTER("b"), NULL, "mine.yaml:7: this is one of 2 Clusters"},
        {CLUSTER("a"), "cluster=b", "--set cluster=NAME, of: a"},
        {CLUSTER("a"), "pooler=on", "has no Pooler"},
        {CLUSTER("a"), "archive=maybe", "--set archive"},
        {POOLER("a", "type: rw"), NULL, "mine.yaml:1: there is no CloudNativePG Cluster"},
        {"apiVersion: cluster.x-k8s.io/v1\nkind: Cluster", NULL, "no CloudNativePG Cluster"},
        {"---\n# nothing\n", NULL, "holds no Kubernetes object"},
        {"{{- if .Values.on }}\nkind: Cluster", NULL, "helm template"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        RunSpec spec = {
            .stack = "cnpg", .cluster = file_of(cases[i][0]), .sets = STRV(cases[i][1])};
        g_assert_null(plan_create(&spec, &error));
        g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
        assert_contains(error->message, cases[i][2]);
    }
    Plan *chosen = plan_of(file_of(cases[0][0]), STRV("cluster=b"));
    g_assert_cmpint(files_of(chosen)->cluster->line, ==, 7);
}

static void test_image_major(void) {
    g_assert_cmpint(cnpg_image_major("ghcr.io/a/postgresql:18.4-system-trixie"), ==, 18);
    g_assert_cmpint(cnpg_image_major("host:500/postgis:16-3.4@sha256:1234"), ==, 16);
    g_assert_cmpint(cnpg_image_major("host:500/postgresql"), ==, 0);
    g_assert_cmpint(cnpg_image_major("postgresql@sha256:17ab"), ==, 0);
    g_assert_cmpint(cnpg_image_major(NULL), ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cnpg/files/production", test_production);
    g_test_add_func("/cnpg/files/sets", test_sets);
    g_test_add_func("/cnpg/files/folder-and-list", test_folder_and_list);
    g_test_add_func("/cnpg/files/refusals", test_refusals);
    g_test_add_func("/cnpg/files/image-major", test_image_major);
    return g_test_run();
}

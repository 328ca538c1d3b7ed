#include "stacks/cnpg/cnpg.h"

#include "common/text.h"
#include "stacks/cnpg/archive.h"
#include "stacks/cnpg/pooler.h"
#include "stacks/cnpg/spec.h"
#include "stacks/operator/operator.h"

#define NAME OPERATOR_CLUSTER_NAME

typedef struct {
    OperatorLab lab;
    CnpgFiles files;
} CnpgState;

const CnpgFiles *cnpg_files_of(const Deployment *deployment) {
    return &((CnpgState *)deployment->state)->files;
}

static json_t *spec_of(const Deployment *deployment) {
    return cnpg_files_of(deployment)->spec;
}

static gboolean plan(Deployment *deployment, GError **error) {
    CnpgState *state = deployment->state = g_new0(CnpgState, 1);
    if (!cnpg_files_read(deployment, &state->files, error))
        return FALSE;
    const CnpgFiles *files = &state->files;
    state->lab =
        (OperatorLab){.op = operator_of(deployment->stack),
                      .given = files->cluster,
                      .asked = json_pack("{s{sO} sO}", "metadata", "annotations",
                                         files->annotations, "spec", files->spec),
                      .instances = (int)json_integer_value(json_at(files->spec, "instances"))};
    if (g_strcmp0(json_text_at(spec_of(deployment), "primaryUpdateStrategy"), "supervised") == 0)
        deployment->never_rolls = "the Cluster's primaryUpdateStrategy is supervised";
    return TRUE;
}

/* A catalog's image, unlike one that a Cluster names, may have any tag. */
static gboolean use_catalog(Deployment *deployment, GError **error) {
    const CnpgFiles *files = cnpg_files_of(deployment);
    g_autoptr(json_t) catalog =
        json_pack("{ss ss}", "apiVersion", CNPG_GROUP "v1", "kind", "ImageCatalog");
    json_put(catalog, "metadata.name", json_string(NAME));
    json_put(
        catalog, "spec.images",
        json_pack("[{si so}]", "major", files->major, "image", json_text(files->catalog_image)));
    json_put(files->spec, "imageCatalogRef",
             json_pack("{ss ss ss si}", "apiGroup", "postgresql.cnpg.io", "kind", "ImageCatalog",
                       "name", NAME, "major", files->major));
    return kube_apply(pods_kube(deployment), catalog, PODS_NAMESPACE, error);
}

/* With any other user than the image's own, initdb fails for ever. */
static gboolean pull_image(Deployment *deployment, const char *image, GError **error) {
    json_t *spec = spec_of(deployment);
    if (json_at(spec, "postgresUID") && !json_at(deployment->site->options, "image"))
        return TRUE;
    int uid = 0;
    int gid = 0;
    if (!pods_image_user(deployment, image, &uid, &gid, error))
        return FALSE;
    json_put(spec, "postgresUID", json_integer(uid));
    json_put(spec, "postgresGID", json_integer(gid));
    return TRUE;
}

/* The operator judges the Cluster, and names its default image, before anything is pulled. */
static gboolean create_cluster(Deployment *deployment, GError **error) {
    const CnpgFiles *files = cnpg_files_of(deployment);
    if (files->catalog_image && !use_catalog(deployment, error))
        return FALSE;
    g_autoptr(json_t) whole = operator_try(deployment, error);
    if (!whole)
        return FALSE;
    /* The operator lets these annotations overrule the fields. */
    for (const char *const *field =
             STRV("postgresql.synchronous", "probes.liveness.isolationCheck");
         json_object_size(files->annotations) && *field; field++)
        if (json_at(files->spec, *field) && json_at(json_at(whole, "spec"), *field))
            json_put(files->spec, *field, json_incref(json_at(json_at(whole, "spec"), *field)));
    const char *image = files->catalog_image ?: json_text_at(whole, "spec.imageName");
    return pull_image(deployment, image, error) &&
           (!files->archives || cnpg_archive_start(deployment, image, files->spec, error)) &&
           kube_apply(pods_kube(deployment), operator_lab_of(deployment)->asked, PODS_NAMESPACE,
                      error) &&
           (!files->pooler || cnpg_pooler_create(deployment, files, NAME, error));
}

static gboolean converged(Deployment *deployment, GError **why_not) {
    return operator_converged(deployment, why_not) &&
           cnpg_pooler_ready(deployment, cnpg_files_of(deployment), why_not);
}

static gboolean deploy(Deployment *deployment, GError **error) {
    const char *service =
        cnpg_files_of(deployment)->pooler ? CNPG_POOLER : operator_lab_of(deployment)->op->service;
    return operator_begin(deployment, error) && create_cluster(deployment, error) &&
           operator_await(deployment, service, error) &&
           cnpg_archive_await(deployment, spec_of(deployment), error) &&
           operator_rest(deployment, error);
}

static gboolean read_settings(Deployment *deployment, json_t *settings, Timers *timers,
                              GError **error) {
    g_autoptr(json_t) live = operator_live(deployment, error);
    if (!live || !cnpg_spec_settings(spec_of(deployment), json_at(live, "spec"), settings, error))
        return FALSE;
    cnpg_find_remedies(deployment, json_at(live, "spec"));
    cnpg_pooler_describe(deployment, cnpg_files_of(deployment), settings);
    cnpg_spec_make_effective(live);
    return operator_read_live(deployment, live, settings, timers, error);
}

static void destroy(Deployment *deployment, gboolean keep) {
    CnpgState *state = deployment->state;
    if (state)
        cnpg_files_clear(&state->files);
    operator_destroy(deployment, keep);
}

void cnpg_extend(Stack *stack) {
    stack->plan = plan;
    stack->deploy = deploy;
    stack->read_settings = read_settings;
    stack->converged = converged;
    stack->destroy = destroy;
}

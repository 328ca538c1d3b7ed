/* What a user of CloudNativePG can change, as fields of a Cluster. */
#include "stacks/cnpg/spec.h"

#define SYNCHRONOUS "spec.postgresql.synchronous"

/* The lab drops the annotation, but its user has the quorum. */
static gboolean has_quorum(const Deployment *deployment, const json_t *synchronous) {
    const Yaml *annotations = yaml_get(yaml_get(deployment->cluster, "metadata"), "annotations");
    const Yaml *annotated = yaml_get(annotations, "alpha.cnpg.io/failoverQuorum");
    return json_is_true(json_at(synchronous, "failoverQuorum")) ||
           (annotated && g_strcmp0(annotated->text, "true") == 0);
}

/* The older minSyncReplicas lapses when standbys are lost, so it does not count. */
static const char *synchronous_remedy(const json_t *synchronous, gboolean quorum) {
    if (!json_integer_value(json_at(synchronous, "number")))
        return "Set " SYNCHRONOUS ": {method: any, number: 1, failoverQuorum: true}";
    if (g_strcmp0(json_text_at(synchronous, "dataDurability"), "preferred") == 0)
        return "Set " SYNCHRONOUS ".dataDurability: required";
    return quorum ? NULL : "Set " SYNCHRONOUS ".failoverQuorum: true";
}

/* In a smart shutdown, open sessions go on writing. */
static const char *fencing_remedy(const json_t *live) {
    if (json_is_false(json_at(live, "probes.liveness.isolationCheck.enabled")))
        return "Set spec.probes.liveness.isolationCheck.enabled: true";
    return cnpg_spec_smart_shutdown(live) ? "Set spec.smartShutdownTimeout: 0" : NULL;
}

void cnpg_find_remedies(Deployment *deployment, const json_t *live) {
    const json_t *synchronous = json_at(live, "postgresql.synchronous");
    gboolean quorum = has_quorum(deployment, synchronous);
    int number = (int)json_integer_value(json_at(synchronous, "number"));
    Remedies *remedies = &deployment->remedies;
    remedies->synchronous = synchronous_remedy(synchronous, quorum);
    remedies->fencing = fencing_remedy(live);
    if (quorum && number && number < json_integer_value(json_at(live, "instances")) - 1)
        remedies->candidates = arena_printf(deployment_arena(deployment),
                                            "Set " SYNCHRONOUS ".number: %d", number + 1);
}

/* What a user of CloudNativePG can change, as fields of a Cluster. */
#include "common/text.h"
#include "stacks/cnpg/spec.h"
#include "stacks/offer.h"

#define SYNCHRONOUS "spec.postgresql.synchronous"

static const char *offer(Deployment *deployment, ChangeAim aim, const char *title,
                         const char *const *pairs) {
    return offer_change(deployment, (SettingChange){aim, title, .place = "In the Cluster"}, pairs);
}

/* The older minSyncReplicas lapses when standbys are lost, so it does not count. */
static const char *synchronous_remedy(Deployment *deployment, const json_t *synchronous,
                                      gboolean quorum) {
    if (!json_integer_value(json_at(synchronous, "number"))) {
        offer(deployment, AIM_LOSS, OFFER_SYNCHRONOUS,
              STRV(SYNCHRONOUS ".method=any", SYNCHRONOUS ".number=1",
                   SYNCHRONOUS ".failoverQuorum=true"));
        return "Set " SYNCHRONOUS ": {method: any, number: 1, failoverQuorum: true}";
    }
    if (g_strcmp0(json_text_at(synchronous, "dataDurability"), "preferred") == 0)
        return offer(deployment, AIM_LOSS, OFFER_SYNCHRONOUS,
                     STRV(SYNCHRONOUS ".dataDurability=required"));
    return quorum ? NULL
                  : offer(deployment, AIM_LOSS, "Promote only a standby that has every commit",
                          STRV(SYNCHRONOUS ".failoverQuorum=true"));
}

/* In a smart shutdown, open sessions go on writing. */
static const char *fencing_remedy(Deployment *deployment, const json_t *live) {
    if (json_is_false(json_at(live, "probes.liveness.isolationCheck.enabled")))
        return offer(deployment, AIM_SPLIT_BRAIN, "Stop a primary that is cut off",
                     STRV("spec.probes.liveness.isolationCheck.enabled=true"));
    return cnpg_spec_smart_shutdown(live)
               ? offer(deployment, AIM_SPLIT_BRAIN, "End a stopping primary's sessions at once",
                       STRV("spec.smartShutdownTimeout=0"))
               : NULL;
}

static void offer_delays(Deployment *deployment, const json_t *live) {
    static const int delays[] = {0, 30};
    Arena *arena = deployment_arena(deployment);
    int own = (int)json_integer_value(json_at(live, "failoverDelay"));
    offer(deployment, AIM_TIMERS, arena_printf(arena, "failoverDelay %d", own), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(delays); i++)
        if (delays[i] != own)
            offer(deployment, AIM_TIMERS, arena_printf(arena, "failoverDelay %d", delays[i]),
                  STRV(arena_printf(arena, "spec.failoverDelay=%d", delays[i])));
}

void cnpg_find_remedies(Deployment *deployment, const json_t *live) {
    const json_t *synchronous = json_at(live, "postgresql.synchronous");
    gboolean quorum = json_is_true(json_at(synchronous, "failoverQuorum"));
    int number = (int)json_integer_value(json_at(synchronous, "number"));
    Remedies *remedies = &deployment->remedies;
    remedies->synchronous = synchronous_remedy(deployment, synchronous, quorum);
    remedies->fencing = fencing_remedy(deployment, live);
    if (quorum && number && number < json_integer_value(json_at(live, "instances")) - 1)
        remedies->candidates = offer(
            deployment, AIM_DOWNTIME, "Let more standbys take over",
            STRV(arena_printf(deployment_arena(deployment), SYNCHRONOUS ".number=%d", number + 1)));
    offer_delays(deployment, live);
}

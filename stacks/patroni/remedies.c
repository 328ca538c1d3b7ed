/* What a user of Patroni can change, in Patroni's words. */
#include "stacks/patroni/config.h"
#include "stacks/patroni/watchdog.h"

static gboolean is_on(const json_t *live, const char *key) {
    return json_is_true(json_at(live, key));
}

static const char *synchronous_remedy(const json_t *live) {
    gboolean strict = is_on(live, "synchronous_mode_strict");
    if (patroni_synchronous_count(live))
        return strict ? NULL : "Set synchronous_mode_strict: true";
    return strict ? "Set synchronous_mode: true"
                  : "Set synchronous_mode: true and synchronous_mode_strict: true";
}

static const char *rejoin_remedy(const json_t *live) {
    if (is_on(live, "postgresql.use_pg_rewind"))
        return is_on(live, "postgresql.remove_data_directory_on_rewind_failure")
                   ? NULL
                   : "Set postgresql.remove_data_directory_on_rewind_failure: true";
    return is_on(live, "postgresql.remove_data_directory_on_diverged_timelines")
               ? NULL
               : "Set postgresql.use_pg_rewind: true";
}

void patroni_find_remedies(Deployment *deployment, const PatroniConfig *config,
                           const json_t *live) {
    Remedies *remedies = &deployment->remedies;
    remedies->synchronous = synchronous_remedy(live);
    remedies->rejoin = rejoin_remedy(live);
    if (!patroni_watchdog_is_wanted(deployment, patroni_member_has(config, 0, "watchdog")))
        remedies->fencing = "Set watchdog.mode: required, with a watchdog device on each node";
    if (is_on(live, "pause")) {
        remedies->failover = "Set pause: false, as 'patronictl resume' does";
        deployment->never_fails_over = "pause: true turns Patroni's failover off";
    }
    int synchronous = patroni_synchronous_count(live);
    if (synchronous && synchronous < config->instances - 1)
        remedies->candidates = arena_printf(deployment_arena(deployment),
                                            "Set synchronous_node_count: %d", synchronous + 1);
}

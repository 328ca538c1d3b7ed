/* What a user of Patroni can change, in Patroni's words. */
#include "common/text.h"
#include "stacks/offer.h"
#include "stacks/patroni/config.h"
#include "stacks/patroni/members.h"
#include "stacks/patroni/watchdog.h"

static const PatroniPlace own_files = {
    "", "With 'patronictl edit-config', or in bootstrap.dcs for a new cluster"};

/* Patroni wants a ttl of 20 s or more, and at least loop_wait + 2 * retry_timeout. */
static const struct {
    int ttl, loop_wait, retry_timeout;
} other_timers[] = {{20, 5, 7}, {30, 10, 10}, {60, 10, 20}};

static gboolean is_on(const json_t *live, const char *key) {
    return json_is_true(json_at(live, key));
}

static const char *offer(Deployment *deployment, const PatroniPlace *place, ChangeAim aim,
                         const char *title, const char *const *pairs) {
    g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func(g_free);
    for (; pairs && *pairs; pairs++)
        g_ptr_array_add(whole, g_strconcat(place->prefix, *pairs, NULL));
    return offer_change(deployment, (SettingChange){aim, title, .place = place->words},
                        (const char *const *)text_strv(whole));
}

static const char *synchronous_remedy(Deployment *deployment, const PatroniPlace *place,
                                      const json_t *live) {
    const char *pairs[3] = {NULL}, **next = pairs;
    if (!patroni_synchronous_count(live))
        *next++ = "synchronous_mode=true";
    if (!is_on(live, "synchronous_mode_strict"))
        *next++ = "synchronous_mode_strict=true";
    return *pairs ? offer(deployment, place, AIM_LOSS, OFFER_SYNCHRONOUS, pairs) : NULL;
}

static const char *rejoin_remedy(Deployment *deployment, const PatroniPlace *place,
                                 const json_t *live) {
    if (is_on(live, "postgresql.use_pg_rewind"))
        return is_on(live, "postgresql.remove_data_directory_on_rewind_failure")
                   ? NULL
                   : offer(deployment, place, AIM_RECOVERY,
                           "Clone a node anew if it cannot be rewound",
                           STRV("postgresql.remove_data_directory_on_rewind_failure=true"));
    return is_on(live, "postgresql.remove_data_directory_on_diverged_timelines")
               ? NULL
               : offer(deployment, place, AIM_RECOVERY, "Rewind a former primary",
                       STRV("postgresql.use_pg_rewind=true"));
}

static const char *fencing_remedy(Deployment *deployment) {
    SettingChange change = {
        AIM_SPLIT_BRAIN, "Reset a primary whose Patroni hangs",
        .place = "In each node's patroni.yml, with a watchdog device that Patroni may open"};
    return arena_printf(deployment_arena(deployment), "%s, with a watchdog device on each node",
                        offer_change(deployment, change, STRV("watchdog.mode=required")));
}

static const char *timers_title(Arena *arena, json_int_t ttl, json_int_t loop, json_int_t retry) {
    return arena_printf(arena, "ttl %d, loop_wait %d, retry_timeout %d", (int)ttl, (int)loop,
                        (int)retry);
}

static void offer_timers(Deployment *deployment, const PatroniPlace *place, const json_t *live) {
    Arena *arena = deployment_arena(deployment);
    const char *own = timers_title(arena, json_integer_value(json_at(live, "ttl")),
                                   json_integer_value(json_at(live, "loop_wait")),
                                   json_integer_value(json_at(live, "retry_timeout")));
    offer(deployment, place, AIM_TIMERS, own, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(other_timers); i++) {
        int ttl = other_timers[i].ttl, loop = other_timers[i].loop_wait;
        int retry = other_timers[i].retry_timeout;
        const char *title = timers_title(arena, ttl, loop, retry);
        if (!g_str_equal(title, own))
            offer(deployment, place, AIM_TIMERS, title,
                  STRV(arena_printf(arena, "ttl=%d", ttl),
                       arena_printf(arena, "loop_wait=%d", loop),
                       arena_printf(arena, "retry_timeout=%d", retry)));
    }
}

void patroni_find_dynamic_remedies(Deployment *deployment, const PatroniPlace *place,
                                   const PatroniConfig *config, const json_t *live) {
    Arena *arena = deployment_arena(deployment);
    Remedies *remedies = &deployment->remedies;
    remedies->synchronous = synchronous_remedy(deployment, place, live);
    remedies->slots = "Set slots.NAME: {type: logical, database: ..., plugin: ...} at the top of "
                      "the dynamic configuration, with postgresql.use_slots: true";
    remedies->rejoin = rejoin_remedy(deployment, place, live);
    if (is_on(live, "pause")) {
        remedies->failover = arena_printf(
            arena, "%s, as 'patronictl resume' does",
            offer(deployment, place, AIM_DOWNTIME, "Let Patroni fail over", STRV("pause=false")));
        deployment->never_fails_over = "pause: true turns Patroni's failover off";
    } else if (config->instances > 1 && patroni_candidates(config) == 1) {
        deployment->never_fails_over = "the tags of every standby forbid it to lead";
    }
    if (!is_on(live, "failsafe_mode"))
        offer(deployment, place, AIM_STORE_DOWNTIME,
              "Keep the primary while the control store is down", STRV("failsafe_mode=true"));
    int synchronous = patroni_synchronous_count(live);
    if (synchronous && synchronous < config->instances - 1)
        remedies->candidates =
            offer(deployment, place, AIM_DOWNTIME, "Let one more standby take over",
                  STRV(arena_printf(arena, "synchronous_node_count=%d", synchronous + 1)));
}

void patroni_find_remedies(Deployment *deployment, const PatroniConfig *config,
                           const json_t *live) {
    patroni_find_dynamic_remedies(deployment, &own_files, config, live);
    if (!patroni_watchdog_is_wanted(deployment, patroni_member_has(config, 0, "watchdog")))
        deployment->remedies.fencing = fencing_remedy(deployment);
    offer_timers(deployment, &own_files, live);
}

#include "stacks/postgres/remedies.h"

#include "common/text.h"
#include "stacks/offer.h"

static const char *set(Deployment *deployment, const char *section, const char *name,
                       const char *value) {
    Arena *arena = deployment_arena(deployment);
    return section ? arena_printf(arena, "Set %s.%s: \"%s\"", section, name, value)
                   : arena_printf(arena, "Set %s = '%s' in postgresql.conf", name, value);
}

gboolean remedies_read_postgres(Deployment *deployment, const Instance *primary,
                                const char *section, GError **error) {
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, primary->address);
    g_autoptr(json_t) rows =
        node_sql(primary->node, conninfo,
                 "SELECT current_setting('synchronous_commit') AS commit, current_setting('fsync') "
                 "AS fsync, current_setting('synchronous_standby_names') AS names",
                 SECONDS(10), error);
    const json_t *live = json_array_get(rows, 0);
    if (!live)
        return FALSE;
    Remedies *remedies = &deployment->remedies;
    if (!g_strv_contains(STRV("on", "remote_apply"), json_text_at(live, "commit")))
        remedies->commit = set(deployment, section, "synchronous_commit", "on");
    if (remedies->commit && section)
        offer_change(
            deployment,
            (SettingChange){AIM_LOSS, OFFER_SYNCHRONOUS, .place = "In the cluster's settings"},
            STRV(arena_printf(deployment_arena(deployment), "%s.synchronous_commit=on", section)));
    if (!g_str_equal(json_text_at(live, "fsync"), "on"))
        remedies->fsync = set(deployment, section, "fsync", "on");
    if (!section && !*json_text_at(live, "names"))
        remedies->synchronous = set(deployment, NULL, "synchronous_standby_names", "ANY 1 (*)");
    deployment_note_lone_instance(deployment);
    return TRUE;
}

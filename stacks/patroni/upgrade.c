#include "stacks/patroni/upgrade.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"
#include "stacks/patroni/api.h"
#include "stacks/patroni/install.h"
#include "stacks/patroni/reload.h"
#include "stacks/patroni/store.h"
#include "stacks/postgres/upgrade.h"
#include "stacks/program.h"

#define SERVICE "patroni"
#define PATIENCE SECONDS(120)

gboolean patroni_start_service(Deployment *deployment, Node *node, const char *const *argv,
                               const char *const *env, GError **error) {
    g_autofree char *path = g_build_filename(node->dir, "patroni.yml", NULL);
    g_auto(GStrv) full = program_argv(argv, STRV(path));
    return deployment_start(deployment, node, SERVICE, PART_AGENT,
                            (NodeCommand){.argv = (const char *const *)full, .env = env}, error);
}

static json_t *find(Deployment *deployment, const char *name, const char *release, GError **error) {
    const PatroniConfig *config = patroni_config_of(deployment);
    if (g_str_equal(name, "postgres"))
        return upgrade_find_postgres(deployment, release, error);
    if (!patroni_is_release(release)) {
        error_set(error, ERROR_INPUT,
                  "give a whole Patroni release, such as " PATRONI_DEFAULT_VERSION);
        return NULL;
    }
    PatroniProgram program = {0};
    json_t *found = NULL;
    if (patroni_config_suits(config, release, error) &&
        patroni_program_find(release, patroni_store_choose(config)->section, FALSE, &program,
                             error)) {
        for (char **folder = program.folders; *folder; folder++)
            site_expose(deployment->site, *folder);
        found = json_pack("{ss so so}", "version", program.version, "argv",
                          json_from_strv((const char *const *)program.argv), "env",
                          json_from_strv((const char *const *)program.env));
    }
    patroni_program_clear(&program);
    return found;
}

typedef struct {
    Instance instance;
    const char *version; /* or NULL for any */
} UpgradedMember;

static gboolean answers(gpointer data, GError **why_not) {
    const UpgradedMember *member = data;
    g_autoptr(json_t) status = patroni_get(&member->instance, "/patroni", why_not);
    const char *version = json_text_at(status, "patroni.version");
    return status && (!member->version || g_strcmp0(version, member->version) == 0 ||
                      error_set(why_not, ERROR_FAILED, "it is %s", version ?: "unknown"));
}

static gboolean start_again(Deployment *deployment, Node *node, const json_t *patroni,
                            GError **error) {
    if (!patroni)
        return node_revive(node, PART_AGENT, error);
    g_auto(GStrv) argv = json_to_strv(json_at(patroni, "argv"));
    g_auto(GStrv) env = json_to_strv(json_at(patroni, "env"));
    return patroni_start_service(deployment, node, (const char *const *)argv,
                                 (const char *const *)env, error);
}

/* Patroni reads bin_dir only when it starts. While paused it leaves PostgreSQL running when it
 * ends.
 */
static gboolean apply(Deployment *deployment, Node *node, const json_t *found, GError **error) {
    json_t *bindir = json_at(found, "postgres.bindir");
    g_autoptr(json_t) settings = json_pack("{sO*}", "postgresql.bin_dir", bindir);
    UpgradedMember member = {.instance.node = node,
                             .version = json_text_at(found, "patroni.version")};
    g_strlcpy(member.instance.address, node->address, sizeof member.instance.address);
    gboolean paused = json_is_true(json_at(patroni_config_of(deployment)->dynamic, "pause"));
    return (!bindir || patroni_edit_file(node, settings, error)) &&
           node_stop_service(node, SERVICE, PATIENCE, error) &&
           start_again(deployment, node, json_at(found, "patroni"), error) &&
           loop_until("the new Patroni", answers, &member, MILLIS(200), PATIENCE, error) &&
           (!bindir || !paused || patroni_restart(deployment, node, error));
}

const Upgrading patroni_upgrading = {STRV("patroni", "postgres"), find, apply};

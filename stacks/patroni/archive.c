#include "stacks/patroni/archive.h"

#include "common/text.h"
#include "stacks/archive/archive.h"
#include "stacks/patroni/seal.h"

#define PARAMETERS "postgresql.parameters"
#define RECOVERY_CONF "postgresql.recovery_conf"
#define ARCHIVE_COMMAND PARAMETERS ".archive_command"
#define RESTORE_COMMAND RECOVERY_CONF ".restore_command"

static const char *const modes[] = {"off", "on", "always", NULL};

gboolean patroni_archive_read_mode(PatroniConfig *config, const Yaml *value, GError **error) {
    int mode = 0;
    gboolean on = FALSE;
    if (yaml_bool(value, &on, NULL))
        mode = on != FALSE;
    else if (!yaml_choice(value, "archive", modes, &mode, error))
        return FALSE;
    config->archive.asked_mode = modes[mode];
    return TRUE;
}

gboolean patroni_archive_read_restore(PatroniConfig *config, const Yaml *value, GError **error) {
    gboolean restores = FALSE;
    gboolean ok = yaml_bool(value, &restores, error);
    config->archive.asked_restore = MAYBE(restores);
    return ok;
}

/* Each member's own section, and then the dynamic configuration. */
static json_t *section_at(const PatroniConfig *config, int i) {
    return json_array_get(config->members, i) ?: config->dynamic;
}

/* archive_mode came through sealing only to tell this. Patroni moves a restore_command that is
 * among the parameters to recovery_conf. */
void patroni_archive_find(PatroniConfig *config) {
    const char *mode = NULL;
    gboolean command = FALSE;
    for (int i = 0; i <= config->instances; i++) {
        json_t *parameters = json_at(section_at(config, i), PARAMETERS);
        gboolean always =
            g_ascii_strcasecmp(json_text_at(parameters, "archive_mode") ?: "", "always") == 0;
        if (always || patroni_is_on(json_at(parameters, "archive_mode"))) {
            mode = mode ?: always ? "always" : "on";
            json_put(parameters, "archive_mode", json_string(PATRONI_HIDDEN));
        } else {
            json_object_del(parameters, "archive_mode");
        }
        command |= patroni_is_hidden(json_at(parameters, "archive_command")) ||
                   patroni_is_hidden(json_at(parameters, "archive_library"));
        config->archive.restores |=
            patroni_is_hidden(json_at(parameters, "restore_command")) ||
            patroni_is_hidden(json_at(section_at(config, i), RESTORE_COMMAND));
    }
    config->archive.mode = command ? mode : NULL;
}

/* NULL for no archive. Standbys that restore need one, whoever fills it in production. */
static const char *mode_in_lab(const PatroniArchive *archive) {
    if (archive->asked_mode)
        return g_str_equal(archive->asked_mode, "off") ? NULL : archive->asked_mode;
    return archive->mode ?: archive->restores || archive->asked_restore == MAYBE_YES ? "on" : NULL;
}

static gboolean restores_in_lab(const PatroniArchive *archive) {
    return archive->asked_restore ? archive->asked_restore == MAYBE_YES
                                  : archive->restores || !archive->mode;
}

static void take_out_replaced(PatroniConfig *config) {
    for (int i = 0; i <= config->instances; i++) {
        const json_t *section = section_at(config, i);
        for (const char *const *name = STRV("archive_mode", "archive_command", "archive_library");
             *name; name++)
            json_object_del(json_at(section, PARAMETERS), *name);
        if (restores_in_lab(&config->archive)) {
            json_object_del(json_at(section, RECOVERY_CONF), "restore_command");
            json_object_del(json_at(section, PARAMETERS), "restore_command");
        }
    }
}

static void note_replaced(Deployment *deployment, const char *key) {
    deployment_differs(deployment,
                       (Difference){key, "is your own command",
                                    "is pgBackRest, with the node " ARCHIVE_NODE, TRUE});
}

gboolean patroni_archive_plan(Deployment *deployment, GError **error) {
    PatroniConfig *config = patroni_config_of(deployment);
    const PatroniArchive *archive = &config->archive;
    if (!mode_in_lab(archive))
        return TRUE;
    /* A file that merely has an archive still runs where the lab can have none. */
    gboolean asked = archive->asked_mode || archive->asked_restore;
    if (!asked && deployment->site->kind != &site_local)
        return TRUE;
    if (!asked && !archive_is_installed()) {
        deployment_differs(deployment, (Difference){"archive", "is in use",
                                                    "needs apt-get install pgbackrest", TRUE});
        return TRUE;
    }
    take_out_replaced(config);
    if (archive->mode)
        note_replaced(deployment, ARCHIVE_COMMAND);
    if (archive->restores && restores_in_lab(archive))
        note_replaced(deployment, RESTORE_COMMAND);
    return archive_plan(deployment, error);
}

void patroni_archive_configure(Deployment *deployment) {
    PatroniConfig *config = patroni_config_of(deployment);
    if (!deployment->archive)
        return;
    json_put(config->dynamic, PARAMETERS ".archive_mode",
             json_string(mode_in_lab(&config->archive)));
    json_put(config->dynamic, ARCHIVE_COMMAND, json_text(deployment->archive->push_command));
    if (restores_in_lab(&config->archive))
        json_put(config->dynamic, RESTORE_COMMAND, json_text(deployment->archive->get_command));
}

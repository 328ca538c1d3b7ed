/* up, build, pins and levels: the oracles themselves. */
#include <stdio.h>

#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/client_folder.h"
#include "oracle/score.h"
#include "oracle/verbs/verbs.h"
#include "suite/release.h"

/* The password stays out of what is printed. */
static gboolean announce(const Side *side, const TempDir *dir, GError **error) {
    g_autofree char *path = g_build_filename(dir->path, side->title, NULL);
    g_autofree char *line = g_strdup_printf("*:*:*:*:%s\n", target_get(side->home, "password"));
    if (!g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return FALSE;
    g_autofree char *user = g_uri_escape_string(target_get(side->home, "user"), NULL, FALSE);
    g_autofree char *file = g_uri_escape_string(path, "/", FALSE);
    progress_clear();
    printf("%s postgres://%s@127.0.0.1:%s/postgres?passfile=%s\n", side->title, user,
           target_get(side->home, "port"), file);
    return fflush(stdout) == 0 || error_from_errno(error, "cannot print its address");
}

gboolean verb_up(Oracle *oracle, const char *const *arguments G_GNUC_UNUSED, GError **error) {
    const OracleOptions *options = oracle->options;
    gboolean has_target = options->url || options->target_bindir;
    g_autoptr(Side) target = has_target ? oracle_reach_target(oracle, error) : NULL;
    g_autoptr(Side) real = target || !has_target ? oracle_start_real(oracle, target, error) : NULL;
    g_autoptr(TempDir) dir = real ? tempdir_new(error) : NULL;
    if (!dir || (target && target->scratch && !announce(target, dir, error)) ||
        !announce(real, dir, error))
        return FALSE;
    progress_say("PostgreSQL %s is up. Ctrl-C removes it.", real->version);
    while (!loop_interrupted())
        loop_sleep(SECONDS(3600), NULL);
    loop_clear_interrupt();
    return TRUE;
}

gboolean verb_build(Oracle *oracle, const char *const *arguments, GError **error) {
    g_autofree char *release =
        *arguments ? g_strdup(*arguments) : g_strdup_printf("%d", oracle->options->major);
    char *rest = NULL;
    int major = (int)g_ascii_strtoll(release, &rest, 10);
    if (!g_regex_match_simple("^\\d\\d((\\.|beta|rc)\\d+)?\\z", release, G_REGEX_RAW, 0) ||
        !release_is_known(major))
        return error_set(error, ERROR_INPUT,
                         "name a major from %d to %d, or a release such as 17.6", RELEASE_OLDEST,
                         RELEASE_NEWEST);
    g_autoptr(Postgres) built =
        release_build(*rest ? release : release_pin(major, NULL), oracle->options->corpus, error);
    if (built)
        results_row(oracle->results, "Built", STRV(built->version, built->bindir));
    return built != NULL;
}

static gboolean add_client_pins(Results *results, const char *part, GError **error) {
    g_auto(GStrv) names = client_folder_names(part);
    for (char **name = names; *name; name++) {
        g_autoptr(ClientFolder) client = client_folder_load(*name, part, error);
        if (!client)
            return FALSE;
        results_row(results, "Clients",
                    STRV(*name, part, client->release ?: "the machine's",
                         client->on_request ? "by name, or with --all" : "always"));
    }
    return TRUE;
}

gboolean verb_pins(Oracle *oracle, const char *const *arguments G_GNUC_UNUSED, GError **error) {
    results_row(oracle->results, "PostgreSQL", STRV("major", "pin", "from", "in use here", ""));
    for (int major = RELEASE_NEWEST; major >= RELEASE_OLDEST; major--) {
        gboolean packaged = FALSE;
        const char *pin = release_pin(major, &packaged);
        g_autofree char *number = g_strdup_printf("%d", major);
        g_autoptr(Postgres) here = release_find(oracle->options->bindir, major, FALSE, NULL);
        results_row(oracle->results, "PostgreSQL",
                    STRV(number, pin, packaged ? "conda-forge" : "source",
                         here ? here->version : "none yet", here ? here->bindir : ""));
    }
    results_row(oracle->results, "Clients", STRV("client", "part", "pin", "runs"));
    return add_client_pins(oracle->results, "gate", error) &&
           add_client_pins(oracle->results, "suite", error);
}

gboolean verb_levels(Oracle *oracle, const char *const *arguments G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED) {
    results_row(oracle->results, "Levels", STRV("", "", "counts", "verbs"));
    for (int i = 0; i < LEVELS; i++) {
        g_autofree char *key = g_strdup_printf("L%d", i + 1);
        results_row(oracle->results, "Levels",
                    STRV(key, score_levels[i].name, score_levels[i].about, score_levels[i].verbs));
    }
    return TRUE;
}

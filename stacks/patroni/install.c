#include "stacks/patroni/install.h"

#include <stdio.h>

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"
#include "stacks/patroni/config.h"

/* Debian's, which has psycopg2, and not one that a user's PATH may put first. */
#define PYTHON "/usr/bin/python3"

static gboolean install(const char *version, const char *store, const char *folder,
                        GError **error) {
    progress_say("Installing Patroni %s from PyPI into %s", version, folder);
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    g_autofree char *requirement = g_strconcat("patroni[", store, "]==", version, NULL);
    file_remove_tree(partial);
    /* Releases before 3.1 call what urllib3 2 has dropped. */
    const char *pin = strverscmp(version, "3.1") < 0 ? "urllib3<2" : NULL;
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(PYTHON, "-m", "pip", "install", "--quiet",
                                                   "--target", partial, requirement, pin),
                                      .in_child = process_let_others_read},
                       SECONDS(600), error);
    if (said)
        return rename(partial, folder) == 0 || error_from_errno(error, "cannot make %s", folder);
    if (error && (*error)->code != ERROR_INTERRUPTED)
        (*error)->code = ERROR_INPUT;
    error_context(error, "cannot install Patroni %s", version);
    return error_hint(error,
                      "this needs a way to PyPI; or name an installed one with --patroni PATH");
}

static gboolean has_modules(const char *import, const char *package, GError **error) {
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(PYTHON, "-I", "-c", import)}, SECONDS(60), NULL);
    if (said)
        return TRUE;
    error_set(error, ERROR_INPUT, "Patroni needs " PYTHON " with %s", package);
    return error_hint(error, "apt-get install %s, or name an installed Patroni with --patroni PATH",
                      package);
}

static gboolean use_release(const char *version, const char *store, gboolean dry_run,
                            PatroniProgram *program, GError **error) {
    g_autofree char *name =
        g_strjoin("-", "patroni", version, g_str_has_prefix(store, "etcd") ? NULL : store, NULL);
    g_autofree char *folder = file_cache_path(name, error);
    int lock = folder ? file_cache_lock(name, error) : -1;
    if (lock < 0)
        return FALSE;
    gboolean ok = g_file_test(folder, G_FILE_TEST_IS_DIR) ||
                  (has_modules("import pip", "python3-pip", error) &&
                   has_modules("import psycopg2", "python3-psycopg2", error) &&
                   (dry_run || install(version, store, folder, error)));
    close(lock);
    g_autofree char *script = g_build_filename(folder, "bin", "patroni", NULL);
    g_autofree char *path = g_strconcat("PYTHONPATH=", folder, NULL);
    *program = (PatroniProgram){g_strdup(version),
                                g_strdupv((char **)STRV(PYTHON, script)),
                                g_strdupv((char **)STRV(path)),
                                g_strdupv((char **)STRV(folder)),
                                g_strdup(PYTHON),
                                .is_release = TRUE,
                                .is_installed = g_file_test(folder, G_FILE_TEST_IS_DIR)};
    return ok;
}

static char *prefix_of(const char *program) {
    g_autofree char *bin = g_path_get_dirname(program);
    return g_path_get_dirname(bin);
}

/* From the script's first line; NULL if that names none, as where pip met a long path. */
static char *interpreter_of(const char *script) {
    g_autofree char *text = file_read_text(script, 1 << 20, NULL);
    g_auto(GStrv) parts = g_regex_split_simple("\\A#! *(?:/usr/bin/env +)?(\\S*python\\S*)",
                                               text ?: "", G_REGEX_RAW, 0);
    return parts[0] ? g_strdup(parts[1]) : NULL;
}

static gboolean use_own(const char *choice, PatroniProgram *program, GError **error) {
    g_autofree char *inside = g_build_filename(choice, "bin", "patroni", NULL);
    g_autofree char *found =
        g_find_program_in_path(g_file_test(choice, G_FILE_TEST_IS_DIR) ? inside : choice);
    g_autofree char *path = found ? realpath(found, NULL) : NULL;
    if (!path) {
        error_set(error, ERROR_INPUT, "there is no program '%s'", choice);
        return error_hint(error, "give --patroni a release such as " PATRONI_DEFAULT_VERSION
                                 ", or the path of a patroni program");
    }
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(path, "--version")}, SECONDS(60), error);
    if (!said)
        return FALSE;
    if (!g_str_has_prefix(said, "patroni "))
        return error_set(error, ERROR_INPUT, "%s is not Patroni: --version says '%.60s'", path,
                         g_strstrip(said));
    /* A virtual environment's interpreter may live somewhere else again. */
    g_autofree char *prefix = prefix_of(path);
    g_autofree char *link = g_build_filename(prefix, "bin", "python3", NULL);
    g_autofree char *python = realpath(link, NULL);
    g_autofree char *python_prefix = python ? prefix_of(python) : NULL;
    *program = (PatroniProgram){g_strstrip(g_strdup(said + strlen("patroni "))),
                                g_strdupv((char **)STRV(path)),
                                NULL,
                                g_strdupv((char **)STRV(prefix, python_prefix)),
                                interpreter_of(path) ?: g_strdup(python ? link : PYTHON),
                                .is_installed = TRUE};
    return TRUE;
}

static gboolean has_store(const PatroniProgram *program, const char *store, GError **error) {
    g_autofree char *import = g_strconcat("import patroni.dcs.", store, NULL);
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV(program->python, "-c", import), .directory = "/"}, SECONDS(60),
        NULL);
    if (said)
        return TRUE;
    error_set(error, ERROR_INPUT, "%s cannot %s", program->python, import);
    return error_hint(error, "install patroni[%s] for it, or give --patroni a release", store);
}

gboolean patroni_program_find(const char *choice, const char *store, gboolean dry_run,
                              PatroniProgram *program, GError **error) {
    return patroni_is_release(choice)
               ? use_release(choice, store, dry_run, program, error)
               : use_own(choice, program, error) && has_store(program, store, error);
}

void patroni_program_clear(PatroniProgram *program) {
    g_free(program->version);
    g_strfreev(program->argv);
    g_strfreev(program->env);
    g_strfreev(program->folders);
    g_free(program->python);
}

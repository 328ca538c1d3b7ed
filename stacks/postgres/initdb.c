#include "stacks/postgres/initdb.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/debug_trace.h"
#include "common/file.h"
#include "common/text.h"
#include "stacks/postgres/folder.h"
#include "stacks/program.h"

#define TIMEOUT SECONDS(120)

enum { DIGEST_LENGTH = 16 };

/* NULL if there is no cache, which only costs time. */
static char *archive_folder(void) {
    g_autofree char *folder = file_cache_path("initdb", NULL);
    if (folder && mkdir(folder, 0755) == 0)
        chmod(folder, 0755);
    return folder ? file_make_trusted_dir(folder, FALSE, NULL) : NULL;
}

void initdb_prepare(Site *site) {
    g_autofree char *folder = archive_folder();
    if (folder)
        site_expose(site, folder);
}

/* "PLACE-STATE.tar": which initdb ran where and how, and the state of the files that decide its
 * result. The loader's cache changes with any library, and so with the collations' versions. */
static char *archive_name(const Postgres *postgres, const Node *node, const char *const *argv) {
    g_autofree char *command = g_strjoinv(" ", (char **)argv);
    g_autofree char *place = g_strconcat(node->name, " ", command, NULL);
    g_autofree char *server = g_build_filename(postgres->bindir, "postgres", NULL);
    g_autoptr(GString) state = g_string_new(postgres->version);
    for (const char *const *path = STRV(argv[0], server, "/etc/ld.so.cache", "/usr/lib/locale",
                                        "/usr/lib/locale/locale-archive");
         *path; path++) {
        struct stat status = {0};
        stat(*path, &status);
        g_string_append_printf(state, " %jd %jd.%ld", (intmax_t)status.st_size,
                               (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    g_autofree char *of_place = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    g_autofree char *of_state = g_compute_checksum_for_string(G_CHECKSUM_SHA256, state->str, -1);
    return g_strdup_printf("%.*s-%.*s.tar", DIGEST_LENGTH, of_place, DIGEST_LENGTH, of_state);
}

/* Those of an earlier state, and what a killed lab left half written. */
static void remove_others(const char *folder, const char *name) {
    g_auto(GStrv) names = file_list(folder);
    for (char **other = names; *other; other++) {
        g_autofree char *path = g_build_filename(folder, *other, NULL);
        if (strncmp(*other, name, DIGEST_LENGTH) == 0 && !g_str_equal(*other, name))
            unlink(path);
    }
}

/* Labs side by side may each do this: an archive appears whole, and any of them will do. */
static void keep(Node *node, const char *data, const char *folder, const char *name) {
    g_autofree char *archive = g_build_filename(folder, name, NULL);
    g_autofree char *partial = g_strconcat(archive, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    g_autoptr(GError) error = NULL;
    if (folder_pack(node, data, &fd, 1, &error) && fchmod(fd, 0644) == 0 && fsync(fd) == 0 &&
        rename(partial, archive) == 0) {
        remove_others(folder, name);
    } else {
        debug_trace("the data folder is not kept: %s", error ? error->message : g_strerror(errno));
        unlink(partial);
    }
    close(fd);
}

gboolean initdb_run(const Postgres *postgres, Node *node, const char *data, GError **error) {
    g_autofree char *program = g_build_filename(postgres->bindir, "initdb", NULL);
    const char *const *argv = STRV(program, "-D", data, "-U", "postgres", "--auth=trust",
                                   "--no-locale", "--encoding=UTF8");
    g_autofree char *folder = archive_folder();
    g_autofree char *name = archive_name(postgres, node, argv);
    g_autofree char *archive = folder ? g_build_filename(folder, name, NULL) : NULL;
    if (archive && g_file_test(archive, G_FILE_TEST_EXISTS)) {
        if (folder_unpack(node, archive, data, NULL))
            return TRUE;
        if (!program_run(node, STRV("rm", "-rf", data), TIMEOUT, error))
            return FALSE;
    }
    if (!program_run(node, argv, TIMEOUT, error))
        return FALSE;
    if (folder)
        keep(node, data, folder, name);
    return TRUE;
}

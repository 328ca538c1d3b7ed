#include "common/postgres.h"

#include <grp.h>
#include <unistd.h>

#include "common/error.h"
#include "common/process.h"
#include "common/text.h"

enum { OLDEST_MAJOR = 13, NEWEST_MAJOR = 30 };

void postgres_free(Postgres *postgres) {
    g_free(postgres->bindir);
    g_free(postgres->version);
    g_free(postgres);
}

static Postgres *look_in(const char *folder) {
    g_autofree char *bindir = realpath(folder, NULL);
    if (!bindir)
        return NULL;
    g_autofree char *server = g_build_filename(bindir, "postgres", NULL);
    g_autofree char *said =
        process_output(&(ProcessSpec){.argv = STRV(server, "--version")}, SECONDS(20), NULL);
    g_auto(GStrv) words = g_strsplit_set(said ? said : "", " \n", 4);
    if (g_strv_length(words) < 3)
        return NULL;
    Postgres *postgres = g_new(Postgres, 1);
    *postgres = (Postgres){g_steal_pointer(&bindir), g_strdup(words[2]),
                           (int)g_ascii_strtoll(words[2], NULL, 10)};
    return postgres;
}

static GPtrArray *candidates(const char *bindir) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (bindir && *bindir) {
        g_ptr_array_add(folders, g_strdup(bindir));
        g_ptr_array_add(folders, g_build_filename(bindir, "bin", NULL));
        return folders;
    }
    for (int major = NEWEST_MAJOR; major >= OLDEST_MAJOR; major--) {
        g_ptr_array_add(folders, g_strdup_printf("/usr/lib/postgresql/%d/bin", major));
        g_ptr_array_add(folders, g_strdup_printf("/usr/pgsql-%d/bin", major));
    }
    g_autofree char *on_path = g_find_program_in_path("postgres");
    if (on_path)
        g_ptr_array_add(folders, g_path_get_dirname(on_path));
    return folders;
}

Postgres *postgres_find(const char *bindir, int major, GError **error) {
    const char *chosen = bindir ? bindir : g_getenv("PGLAB_PG_BINDIR");
    g_autoptr(GPtrArray) folders = candidates(chosen);
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(Postgres) postgres = look_in(folders->pdata[i]);
        if (postgres && (!major || postgres->major == major))
            return g_steal_pointer(&postgres);
    }
    g_autofree char *wanted = major ? g_strdup_printf(" %d", major) : g_strdup("");
    error_set(error, ERROR_INPUT, "no PostgreSQL%s server was found %s%s", wanted,
              chosen ? "in " : "in /usr/lib/postgresql, /usr/pgsql-N or on PATH",
              chosen ? chosen : "");
    error_hint(error, "install one, or give the folder of its programs with --pg-bindir");
    return NULL;
}

void postgres_drop_root(gpointer unused G_GNUC_UNUSED) {
    if (geteuid() == 0 && (setgroups(0, NULL) || setgid(POSTGRES_GID) || setuid(POSTGRES_UID)))
        _exit(126);
}

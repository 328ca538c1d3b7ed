#include "suite/release.h"

#include "common/conda.h"
#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"
#include "common/yaml.h"
#include "suite/upstream/corpus.h"

#define BUILD_TIMEOUT SECONDS(7200)
#define BUILD_PACKAGES                                                                          \
    "gcc make pkgconf bison flex perl zlib1g-dev libssl-dev libicu-dev liblz4-dev libzstd-dev " \
    "libxml2-dev"

gboolean release_is_known(int major) {
    return major >= RELEASE_OLDEST && major <= RELEASE_NEWEST;
}

const char *release_pin(int major, gboolean *packaged) {
    g_autoptr(Yaml) pins = yaml_load_named("list", "suite/data", "pins", NULL);
    g_autofree char *key = g_strdup_printf("%d", major);
    const Yaml *pin = yaml_get(pins, key);
    if (packaged)
        *packaged = yaml_get(pin, "packaged") != NULL;
    return g_intern_string(yaml_get(pin, "release")->text);
}

static char *built_path(int major, const char *name, GError **error) {
    g_autofree char *entry = g_strdup_printf("built-%d%s", major, name);
    return file_cache_path(entry, error);
}

static Postgres *find_built(int major) {
    g_autofree char *mark = built_path(major, "/installed", NULL);
    g_autofree char *bindir = built_path(major, "/bin", NULL);
    return mark && g_file_test(mark, G_FILE_TEST_EXISTS) ? postgres_find(bindir, major, NULL)
                                                         : NULL;
}

static Postgres *find_packaged(int major, gboolean fetch, GError **error) {
    gboolean packaged = FALSE;
    const char *pin = release_pin(major, &packaged);
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder =
        packaged ? conda_package("postgresql", pin, fetch && conda_is_available(), &failure) : NULL;
    if (folder)
        return postgres_find(folder, major, error);
    error_set(error,
              g_error_matches(failure, PGLAB_ERROR, ERROR_INTERRUPTED) ? ERROR_INTERRUPTED
                                                                       : ERROR_INPUT,
              "no PostgreSQL %d server was found%s%s", major, failure ? ", nor fetched: " : "",
              failure ? failure->message : "");
    error_hint(error, "%srun 'pglab oracle build %d', or give its programs with --pg-bindir",
               packaged && !failure ? "put micromamba on PATH to have it fetched, " : "", major);
    return NULL;
}

Postgres *release_find(const char *bindir, int major, gboolean fetch, GError **error) {
    if (bindir || g_getenv("PGLAB_PG_BINDIR") || (major && !release_is_known(major)))
        return postgres_find(bindir, major, error);
    Postgres *postgres = (major ? find_built(major) : NULL) ?: postgres_find(NULL, major, NULL);
    if (postgres)
        return postgres;
    return major ? find_packaged(major, fetch, error)
                 : release_find(NULL, RELEASE_USUAL, fetch, error);
}

/* Under another make, PostgreSQL's would not make its generated headers. */
static gboolean run_in(const char *folder, const char *const *argv, GError **error) {
    g_autofree char *said = process_output(&(ProcessSpec){.argv = argv,
                                                          .env = STRV("MAKELEVEL", "MAKEFLAGS"),
                                                          .directory = folder,
                                                          .in_child = process_let_others_read},
                                           BUILD_TIMEOUT, error);
    return said != NULL;
}

/* With lz4, 19 compresses values as its packages do. */
static gboolean configure(const Corpus *source, const char *objects, const char *prefix,
                          GError **error) {
    g_autofree char *made = g_build_filename(objects, "GNUmakefile", NULL);
    g_autofree char *script = g_build_filename(source->root, "configure", NULL);
    return g_file_test(made, G_FILE_TEST_EXISTS) ||
           (file_make_dir(objects, error) &&
            run_in(objects,
                   STRV(script, "--prefix", prefix, "--with-ssl=openssl", "--with-icu",
                        "--with-lz4", "--with-zstd", "--with-libxml", "--without-readline"),
                   error)) ||
           error_hint(error, "on Debian it needs: apt-get install " BUILD_PACKAGES);
}

static gboolean build(const Corpus *source, const char *prefix, GError **error) {
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, source->root, -1);
    g_autofree char *objects = g_strdup_printf("%s.%.8s", prefix, sum);
    g_autofree char *jobs = g_strdup_printf("--jobs=%d", process_usable_cores());
    g_autofree char *mark = g_build_filename(prefix, "installed", NULL);
    progress_say("Building PostgreSQL %s into %s, which takes some minutes.", source->version,
                 prefix);
    if (!configure(source, objects, prefix, error) ||
        !run_in(objects, STRV("make", "--silent", jobs, "world-bin"), error))
        return FALSE;
    file_remove_tree(prefix);
    if (!run_in(objects, STRV("make", "--silent", "install-world-bin"), error))
        return FALSE;
    file_remove_tree(objects);
    return file_write(mark, "", 0, error);
}

Postgres *release_build(const char *release, const char *source, GError **error) {
    int major = (int)g_ascii_strtoll(release, NULL, 10);
    g_autoptr(Postgres) built = source ? NULL : find_built(major);
    if (built && g_str_equal(built->version, release))
        return g_steal_pointer(&built);
    g_autoptr(Corpus) tree = corpus_find(release, source, error);
    g_autofree char *prefix = tree ? built_path(major, "", error) : NULL;
    if (!prefix)
        return NULL;
    if (!source && !g_str_equal(tree->version, release)) {
        error_set(error, ERROR_FAILED, "the source of PostgreSQL %s could not be had", release);
        error_hint(error, "that of %s could: pglab oracle build %s", tree->version, tree->version);
        return NULL;
    }
    int lock = file_cache_lock("build", error);
    if (lock < 0)
        return NULL;
    gboolean ok = build(tree, prefix, error);
    close(lock);
    return ok ? postgres_find(prefix, major, error) : NULL;
}

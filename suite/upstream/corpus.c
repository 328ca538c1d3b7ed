#include "suite/upstream/corpus.h"

#include <stdio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "suite/upstream/download.h"

void corpus_free(Corpus *corpus) {
    g_free(corpus->root);
    g_free(corpus->version);
    g_free(corpus);
}

static int major_of(const char *version) {
    return (int)g_ascii_strtoll(version, NULL, 10);
}

static Corpus *open_tree(const char *root, const char *origin, GError **error) {
    static const char opening[] = "AC_INIT([PostgreSQL], [";
    g_autofree char *path = g_build_filename(root, "configure.ac", NULL);
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    const char *found = text ? strstr(text, opening) : NULL;
    found = found ? found + strlen(opening) : "";
    g_autofree char *version = g_strndup(found, strcspn(found, "]"));
    if (!text_is_name(version)) {
        error_set(error, ERROR_INPUT,
                  "%s is not PostgreSQL's source: no configure.ac gives its version", root);
        error_hint(error, "give the top folder of an unpacked release, or its tarball");
        return NULL;
    }
    Corpus *corpus = g_new(Corpus, 1);
    *corpus = (Corpus){g_canonicalize_filename(root, NULL), g_steal_pointer(&version), origin};
    return corpus;
}

/* It appears in the cache in one step, under `name` or else its version. */
static Corpus *unpack(const char *tarball, const char *cache, const char *name, const char *origin,
                      GError **error) {
    g_autofree char *partial = g_build_filename(cache, "partial", NULL);
    file_remove_tree(partial);
    if (!file_make_dir(partial, error))
        return NULL;
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = STRV("tar", "--force-local", "-xf", tarball, "-C", partial,
                                    "--no-same-owner", "--no-same-permissions",
                                    "--strip-components=1")},
        SECONDS(600), error);
    g_autoptr(Corpus) corpus = said ? open_tree(partial, origin, error) : NULL;
    if (!corpus)
        return NULL;
    g_autofree char *root = g_build_filename(cache, name ? name : corpus->version, NULL);
    if (rename(partial, root) != 0)
        file_remove_tree(partial);
    return open_tree(root, origin, error);
}

static Corpus *from_tarball(const char *path, const char *cache, GError **error) {
    g_autofree char *sum = download_sha256(path, error);
    if (!sum)
        return NULL;
    g_autofree char *name = g_strconcat("sha256-", sum, NULL);
    g_autofree char *root = g_build_filename(cache, name, NULL);
    Corpus *corpus = open_tree(root, "a tarball", NULL);
    return corpus ? corpus : unpack(path, cache, name, "a tarball", error);
}

static Corpus *from_cache(const char *cache, const char *version, gboolean exact) {
    g_auto(GStrv) names = file_list(cache);
    const char *best = NULL;
    for (char **name = names; *name; name++)
        if (exact ? g_str_equal(*name, version)
                  : major_of(*name) == major_of(version) && (!best || strverscmp(*name, best) > 0))
            best = *name;
    g_autofree char *root = best ? g_build_filename(cache, best, NULL) : NULL;
    return root ? open_tree(root, "the cache", NULL) : NULL;
}

/* A failure is added to `why`. */
static Corpus *download(gboolean debian, const char *version, gboolean exact, const char *cache,
                        GString *why) {
    const char *origin = debian ? "Debian's source package" : "postgresql.org";
    if (loop_interrupted())
        return NULL;
    progress_say("looking for the source of PostgreSQL %s%s in %s", version,
                 exact ? "" : " or a release near it", origin);
    g_autoptr(GError) error = NULL;
    g_autoptr(TempDir) dir = tempdir_new(&error);
    g_autofree char *tarball = !dir     ? NULL
                               : debian ? download_debian(version, exact, dir->path, &error)
                                        : download_release(version, dir->path, &error);
    Corpus *corpus = tarball ? unpack(tarball, cache, NULL, origin, &error) : NULL;
    if (error && !strstr(why->str, error->message))
        g_string_append_printf(why, "; %s", error->message);
    return corpus;
}

static Corpus *fetch(const char *version, const char *source, const char *cache, GError **error) {
    gboolean debian = !source || g_str_equal(source, "debian");
    g_autoptr(GString) why = g_string_new(NULL);
    Corpus *corpus = from_cache(cache, version, TRUE);
    if (!corpus && debian)
        corpus = download(TRUE, version, TRUE, cache, why);
    if (!corpus && (!source || !debian))
        corpus = download(FALSE, version, TRUE, cache, why);
    if (!corpus)
        corpus = from_cache(cache, version, FALSE);
    if (!corpus && debian)
        corpus = download(TRUE, version, FALSE, cache, why);
    if (!corpus && loop_sleep(0, error)) {
        error_set(error, ERROR_FAILED, "no source of PostgreSQL %s could be had%s", version,
                  why->str);
        error_hint(error, "give its source tree or tarball with --corpus");
    }
    return corpus;
}

static Corpus *through_cache(const char *version, const char *source, GError **error) {
    g_autofree char *cache = file_cache_path("source", error);
    int lock = cache ? file_cache_lock("corpus", error) : -1;
    if (lock < 0)
        return NULL;
    Corpus *corpus = source && !g_strv_contains(STRV("debian", "postgresql.org"), source)
                         ? from_tarball(source, cache, error)
                         : fetch(version, source, cache, error);
    close(lock);
    return corpus;
}

Corpus *corpus_find(const char *version, const char *source, GError **error) {
    source = source ? source : g_getenv("PGLAB_CORPUS");
    source = source && *source ? source : NULL;
    gboolean is_tree = source && !g_strv_contains(STRV("debian", "postgresql.org"), source) &&
                       g_file_test(source, G_FILE_TEST_IS_DIR);
    g_autoptr(Corpus) corpus =
        is_tree ? open_tree(source, "a folder", error) : through_cache(version, source, error);
    if (corpus && major_of(corpus->version) != major_of(version)) {
        error_set(error, ERROR_INPUT, "the corpus is of PostgreSQL %s, and %d is wanted",
                  corpus->version, major_of(version));
        return NULL;
    }
    return g_steal_pointer(&corpus);
}

#include "suite/upstream/download.h"

#include "common/error.h"
#include "common/file.h"
#include "common/http.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"

#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define PATIENCE SECONDS(1800)
enum { MOST_TARBALL_BYTES = 256 << 20, SHA256_DIGITS = 64 };

char *download_sha256(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, MOST_TARBALL_BYTES, error);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

static gboolean get(const char *url, HttpReply *reply, GError **error) {
    g_autoptr(Http) http = http_new();
    return (http_send(http, &(HttpRequest){"GET", url, .timeout = PATIENCE}, reply, error) &&
            (reply->status == 200 ||
             error_set(error, ERROR_FAILED, "HTTP status %ld", reply->status))) ||
           error_context(error, "%s", url);
}

char *download_release(const char *version, const char *folder, GError **error) {
    const char *base = g_getenv("PGLAB_SOURCE_URL");
    g_autofree char *url =
        g_strdup_printf("%s/v%s/postgresql-%s.tar.bz2",
                        base ? base : "https://ftp.postgresql.org/pub/source", version, version);
    g_autofree char *sum_url = g_strconcat(url, ".sha256", NULL);
    g_auto(HttpReply) published = {0};
    g_auto(HttpReply) tarball = {0};
    if (!get(sum_url, &published, error) || !get(url, &tarball, error))
        return NULL;
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, tarball.body, (gssize)tarball.length);
    if (g_ascii_strncasecmp(sum, published.body, SHA256_DIGITS) != 0) {
        error_set(error, ERROR_FAILED, "%s does not match its published checksum", url);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, "release.tar.bz2", NULL);
    return file_write(path, tarball.body, (gssize)tarball.length, error) ? g_steal_pointer(&path)
                                                                         : NULL;
}

static char *apt(const char *folder, const char *const *argv, GError **error) {
    return process_output(
        &(ProcessSpec){.argv = argv, .directory = folder, .env = STRV("LC_ALL=C")}, PATIENCE,
        error);
}

static char *source_lines(const char *release, GError **error) {
    g_autofree char *listed =
        apt("/", STRV("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"),
            error);
    if (!listed)
        return NULL;
    g_auto(GStrv) mirrors = g_strsplit(listed, "\n", -1);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (char **mirror = mirrors; *mirror; mirror++) {
        gboolean security = g_str_has_suffix(*mirror, "/debian-security/") &&
                            !g_strv_contains(STRV("sid", "experimental"), release);
        if ((security || g_str_has_suffix(*mirror, "/debian/")) && !strstr(lines->str, *mirror))
            g_string_append_printf(lines, "deb-src [signed-by=" KEYRING "] %s %s%s main\n", *mirror,
                                   release, security ? "-security" : "");
    }
    if (lines->len)
        return g_strdup(lines->str);
    error_set(error, ERROR_FAILED, "apt has no Debian mirror on this machine");
    return NULL;
}

static gboolean update_private_apt(const char *release, const char *folder, GError **error) {
    g_autofree char *sources = source_lines(release, error);
    g_autofree char *settings = g_strdup_printf(
        "Dir::Etc::SourceList \"%1$s/sources.list\";\nDir::Etc::SourceParts \"%1$s/partial\";\n"
        "Dir::State::Lists \"%1$s/lists\";\nDir::Cache \"%1$s\";\nAcquire::Retries \"1\";\n"
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n",
        folder);
    g_autofree char *sources_path = g_build_filename(folder, "sources.list", NULL);
    g_autofree char *settings_path = g_build_filename(folder, "apt.conf", NULL);
    g_autofree char *lists = g_build_filename(folder, "lists", "partial", NULL);
    if (!sources || !file_write(sources_path, sources, -1, error) ||
        !file_write(settings_path, settings, -1, error) || !file_make_dir(lists, error))
        return FALSE;
    /* One mirror may fail; what the others offer is still good. */
    g_free(apt(folder, STRV("apt-get", "-c", "apt.conf", "update"), NULL));
    return loop_sleep(0, error);
}

static char *fetch_source(const char *package, const char *folder, GError **error) {
    g_autofree char *said = apt(
        folder,
        STRV("apt-get", "-c", "apt.conf", "source", "--only-source", "--download-only", package),
        error);
    if (!said)
        return NULL;
    g_auto(GStrv) names = file_list(folder);
    for (char **name = names; *name; name++)
        if (strstr(*name, ".orig.tar.") && !g_str_has_suffix(*name, ".asc"))
            return g_build_filename(folder, *name, NULL);
    error_set(error, ERROR_FAILED, "%s has no upstream tarball", package);
    return NULL;
}

char *download_debian_source(const char *package, const char *release, const char *folder,
                             GError **error) {
    return update_private_apt(release, folder, error) ? fetch_source(package, folder, error) : NULL;
}

/* "postgresql-15=15.18-0+deb12u1" */
static char *choose_package(const char *version, gboolean exact, const char *folder,
                            GError **error) {
    g_autofree char *name =
        g_strdup_printf("postgresql-%.*s", (int)strspn(version, G_CSET_DIGITS), version);
    g_autofree char *shown =
        apt(folder, STRV("apt-cache", "-c", "apt.conf", "showsrc", "--only-source", name), error);
    if (!shown)
        return NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "\nVersion: %s-", version);
    g_string_replace(line, "beta", "~beta", 1);
    g_string_replace(line, "rc", "~rc", 1);
    const char *found = strstr(shown, line->str);
    if (!found && !exact)
        found = g_strrstr(shown, "\nVersion: ");
    if (!found) {
        error_set(error, ERROR_FAILED, "Debian has no source package of %s", version);
        return NULL;
    }
    found += strlen("\nVersion: ");
    return g_strdup_printf("%s=%.*s", name, (int)strcspn(found, "\n"), found);
}

char *download_debian(const char *version, gboolean exact, const char *folder, GError **error) {
    /* Each of Debian's releases has one major; the newest is in sid, and its betas are apart. */
    gint64 major = g_ascii_strtoll(version, NULL, 10);
    if (!update_private_apt(major == 15             ? "bookworm"
                            : major == 17           ? "trixie"
                            : !strchr(version, '.') ? "experimental"
                                                    : "sid",
                            folder, error))
        return NULL;
    g_autofree char *package = choose_package(version, exact, folder, error);
    return package ? fetch_source(package, folder, error) : NULL;
}

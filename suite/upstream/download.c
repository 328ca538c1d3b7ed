#include "suite/upstream/download.h"

#include <curl/curl.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/text.h"

#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define PATIENCE SECONDS(1800)
enum { MOST_TARBALL_BYTES = 256 << 20, SHA256_DIGITS = 64 };

char *download_sha256(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, MOST_TARBALL_BYTES, error);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *data) {
    GString *body = g_string_append_len(data, bytes, size * count);
    progress_live("downloading the corpus: %zu MiB", body->len >> 20);
    return body->len > MOST_TARBALL_BYTES ? 0 : size * count;
}

static int keep_loop_running(void *data G_GNUC_UNUSED, curl_off_t a G_GNUC_UNUSED,
                             curl_off_t b G_GNUC_UNUSED, curl_off_t c G_GNUC_UNUSED,
                             curl_off_t d G_GNUC_UNUSED) {
    g_main_context_iteration(NULL, FALSE);
    return loop_interrupted();
}

static GString *http_get(const char *url, GError **error) {
    g_autoptr(GString) body = g_string_new(NULL);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "https");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 20L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)IN_SECONDS(PATIENCE));
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, keep_loop_running);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    if (code == CURLE_OK)
        return g_steal_pointer(&body);
    error_set(error, loop_interrupted() ? ERROR_INTERRUPTED : ERROR_FAILED, "%s: %s", url,
              curl_easy_strerror(code));
    return NULL;
}

char *download_release(const char *version, const char *folder, GError **error) {
    const char *base = g_getenv("PGLAB_SOURCE_URL");
    g_autofree char *url =
        g_strdup_printf("%s/v%s/postgresql-%s.tar.bz2",
                        base ? base : "https://ftp.postgresql.org/pub/source", version, version);
    g_autofree char *sum_url = g_strconcat(url, ".sha256", NULL);
    g_autoptr(GString) published = http_get(sum_url, error);
    g_autoptr(GString) tarball = published ? http_get(url, error) : NULL;
    if (!tarball)
        return NULL;
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, tarball->str, (gssize)tarball->len);
    if (g_ascii_strncasecmp(sum, published->str, SHA256_DIGITS) != 0) {
        error_set(error, ERROR_FAILED, "%s does not match its published checksum", url);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, "release.tar.bz2", NULL);
    return file_write(path, tarball->str, tarball->len, error) ? g_steal_pointer(&path) : NULL;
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
        gboolean security =
            g_str_has_suffix(*mirror, "/debian-security/") && !g_str_equal(release, "sid");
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
    g_autofree char *name = g_strdup_printf("postgresql-%.*s", (int)strcspn(version, "."), version);
    g_autofree char *shown =
        apt(folder, STRV("apt-cache", "-c", "apt.conf", "showsrc", "--only-source", name), error);
    if (!shown)
        return NULL;
    g_autofree char *line = g_strdup_printf("\nVersion: %s-", version);
    const char *found = strstr(shown, line);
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
    /* Each of Debian's releases has one major; the newest is in sid. */
    gint64 major = g_ascii_strtoll(version, NULL, 10);
    if (!update_private_apt(major == 15   ? "bookworm"
                            : major == 17 ? "trixie"
                                          : "sid",
                            folder, error))
        return NULL;
    g_autofree char *package = choose_package(version, exact, folder, error);
    return package ? fetch_source(package, folder, error) : NULL;
}

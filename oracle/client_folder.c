#include "oracle/client_folder.h"

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "oracle/input.h"
#include "suite/upstream/download.h"

#define CLIENTS ORACLE_DATA "clients"
#define BUILD_TIMEOUT SECONDS(900)

char **client_folder_names(const char *part) {
    g_auto(GStrv) folders = shipped_list(CLIENTS, "/");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **name = folders; *name; name++) {
        g_autofree char *path = g_strdup_printf("clients/%s/client.yaml", *name);
        g_autofree char *text = input_shipped(path);
        g_autoptr(Yaml) file = yaml_parse(path, text, strlen(text), NULL);
        if (yaml_get(file, part))
            g_strv_builder_add(names, *name);
    }
    return g_strv_builder_end(names);
}

void client_folder_free(ClientFolder *client) {
    g_free(client->name);
    g_free(client->folder);
    g_strfreev(client->check);
    g_strfreev(client->build);
    g_strfreev(client->run);
    g_clear_pointer(&client->file, yaml_unref);
    g_free(client);
}

/* Named after its contents, so that nothing built by another release is used. Nothing is built from
 * its Python. */
static char *unpack(const char *name, GError **error) {
    g_autofree char *shipped = g_build_filename(CLIENTS, name, NULL);
    g_auto(GStrv) files = shipped_list(shipped, "");
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename("clients", name, *file, NULL);
        g_autofree char *text = input_shipped(path);
        if (!g_str_has_suffix(*file, ".py"))
            g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
    }
    g_autofree char *place = g_strdup_printf("clients/%s-%.12s", name, g_checksum_get_string(sum));
    g_autofree char *folder = file_cache_path(place, error);
    return folder && shipped_extract(ORACLE_DATA "runners", folder, error) &&
                   shipped_extract(shipped, folder, error)
               ? g_steal_pointer(&folder)
               : NULL;
}

static char *find_folder(const char *name, const char *part, GError **error) {
    if (strchr(name, '/'))
        return g_canonicalize_filename(name, NULL);
    g_auto(GStrv) shipped = client_folder_names(part);
    if (g_strv_contains((const char *const *)shipped, name))
        return unpack(name, error);
    error_unknown(error, "client", name, (const char *const *)shipped);
    error_hint(error, "a folder of your own is given with a slash: ./%s", name);
    return NULL;
}

static gboolean read_command(const Yaml *node, char ***argv, GError **error) {
    return !node || (yaml_expect(node, YAML_LIST, error) && yaml_strings(node, argv, error) &&
                     (node->count || yaml_error(node, error, "the command is empty")));
}

/* An optional map, all of whose keys are required. */
static gboolean check_pair(const Yaml *map, const char *first, const char *second, GError **error) {
    return !map || (yaml_check_keys(map, STRV(first, second), error) &&
                    yaml_require(map, first, error) && yaml_require(map, second, error));
}

static gboolean read_part(ClientFolder *client, const Yaml *part, GError **error) {
    const Yaml *build = yaml_get(part, "build"), *source = yaml_get(part, "source");
    return part &&
           yaml_check_keys(part,
                           STRV("release", "on_request", "disposable", "check", "install", "source",
                                "build", "run"),
                           error) &&
           yaml_require(part, "run", error) && check_pair(build, "run", "makes", error) &&
           check_pair(source, "package", "release", error) &&
           read_command(yaml_get(part, "run"), &client->run, error) &&
           read_command(yaml_get(part, "check"), &client->check, error) &&
           read_command(yaml_get(build, "run"), &client->build, error) &&
           yaml_text(yaml_get(build, "makes"), &client->makes, error) &&
           yaml_text(yaml_get(part, "install"), &client->install, error) &&
           yaml_text(yaml_get(source, "package"), &client->package, error) &&
           yaml_text(yaml_get(source, "release"), &client->debian, error) &&
           yaml_text(yaml_get(part, "release"), &client->release, error) &&
           yaml_bool(yaml_get(part, "on_request"), &client->on_request, error) &&
           yaml_bool(yaml_get(part, "disposable"), &client->disposable, error) &&
           (!source || (text_is_name(client->package) && text_is_name(client->debian)) ||
            yaml_error(source, error, "a package and a release are plain names"));
}

ClientFolder *client_folder_load(const char *name, const char *part, GError **error) {
    g_autoptr(ClientFolder) client = g_new0(ClientFolder, 1);
    client->folder = find_folder(name, part, error);
    if (!client->folder)
        return NULL;
    client->name = g_path_get_basename(strchr(name, '/') ? client->folder : name);
    g_autofree char *path = g_build_filename(client->folder, "client.yaml", NULL);
    client->file = yaml_load(path, error);
    return client->file && yaml_check_keys(client->file, STRV("gate", "suite"), error) &&
                   read_part(client, yaml_require(client->file, part, error), error)
               ? g_steal_pointer(&client)
               : NULL;
}

static gboolean run_in(const ClientFolder *client, const char *const *argv, GError **error) {
    g_autofree char *said = process_output(
        &(ProcessSpec){.argv = argv, .directory = client->folder}, BUILD_TIMEOUT, error);
    return said != NULL;
}

static gboolean build(const ClientFolder *client, GError **error) {
    progress_say("Fetching and building %s.", client->name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = client->build; *word; word++) {
        g_autoptr(GString) filled = g_string_new(*word);
        if (client->release)
            g_string_replace(filled, "{release}", client->release, 0);
        g_strv_builder_add(builder, filled->str);
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    return run_in(client, (const char *const *)argv, error);
}

static gboolean has(const ClientFolder *client, const char *name) {
    g_autofree char *path = g_build_filename(client->folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static gboolean fetch_source(const ClientFolder *client, GError **error) {
    progress_say("Fetching Debian's source package %s.", client->package);
    g_autoptr(TempDir) dir = tempdir_new(error);
    g_autofree char *tarball =
        dir ? download_debian_source(client->package, client->debian, dir->path, error) : NULL;
    return tarball &&
           run_in(client,
                  STRV("tar", "--extract", "--no-same-owner", "--strip-components=1",
                       "--one-top-level=source.part", "--file", tarball),
                  error) &&
           run_in(client, STRV("mv", "source.part", "source"), error);
}

gboolean client_folder_prepare(const ClientFolder *client, GError **error) {
    if (client->check && !run_in(client, (const char *const *)client->check, error)) {
        error_context(error, "it is not installed");
        return client->install && error_hint(error, "%s", client->install);
    }
    g_autofree char *name = g_strconcat("client-", client->name, NULL);
    int lock = file_cache_lock(name, error);
    if (lock < 0)
        return FALSE;
    gboolean ready = !client->package || has(client, "source") || fetch_source(client, error);
    if (ready && client->build && !has(client, client->makes))
        ready = build(client, error);
    close(lock);
    return ready;
}

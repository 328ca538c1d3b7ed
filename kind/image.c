#include "kind/image.h"

#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "kind/tools.h"

#define REPOSITORY "pglab-client"
enum { MAX_FILE = 1 << 30 };

typedef struct {
    const char *root;
    GString *library_path;
} Tree;

static gboolean put(const Tree *tree, const char *path, GBytes *contents, GError **error) {
    g_autofree char *target = g_build_filename(tree->root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(target);
    return file_make_dir(folder, error) &&
           g_file_set_contents_full(target, g_bytes_get_data(contents, NULL),
                                    g_bytes_get_size(contents), G_FILE_SET_CONTENTS_NONE, 0755,
                                    error);
}

static gboolean copy(const Tree *tree, const char *source, const char *path, GError **error) {
    g_autoptr(GBytes) contents = file_read(source, MAX_FILE, error);
    return contents && put(tree, path, contents, error);
}

/* iptables loads its matches and targets from a folder beside its library. */
static gboolean copy_extensions(const Tree *tree, const char *library_folder, GError **error) {
    g_autofree char *beside = g_build_filename(library_folder, "xtables", NULL);
    g_autofree char *folder = realpath(beside, NULL);
    g_auto(GStrv) names = file_list(beside);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!copy(tree, path, path, error))
            return FALSE;
    }
    return TRUE;
}

/* ldd prints "NAME => PATH (0x...)"; for the loader, NAME is a path or is left out. */
static gboolean copy_libraries(Tree *tree, const char *program, GError **error) {
    ProcessSpec spec = {.argv = STRV("ldd", program)};
    g_autofree char *listing = tool_output(&spec, SECONDS(30), error);
    if (!listing)
        return FALSE;
    g_autoptr(GRegex) line =
        g_regex_new("^\\s*(?:(\\S+) => )?(/.*) \\(0x", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *path = g_match_info_fetch(match, 2);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *entry = g_strconcat(folder, ":", NULL);
        if (!copy(tree, path, *name == '/' ? name : path, error) ||
            (g_str_has_prefix(name, "libxtables.") && !copy_extensions(tree, folder, error)))
            return FALSE;
        if (!strstr(tree->library_path->str, entry))
            g_string_append(tree->library_path, entry);
    }
    return TRUE;
}

/* They are all one program, which looks at the name that it is called by. */
static gboolean add_iptables(Tree *tree, GError **error) {
    g_autofree char *program = process_find("iptables");
    if (!program)
        return error_set(error, ERROR_INPUT, "iptables is not installed") ||
               error_hint(error,
                          "install the package iptables: the client image takes it from here");
    if (!copy(tree, program, "/usr/sbin/iptables", error) || !copy_libraries(tree, program, error))
        return FALSE;
    const char *const *names = STRV("iptables-restore", "iptables-save", "ip6tables",
                                    "ip6tables-restore", "ip6tables-save");
    for (; *names; names++) {
        g_autofree char *link = g_build_filename(tree->root, "usr/sbin", *names, NULL);
        if (symlink("iptables", link) != 0)
            return error_from_errno(error, "cannot make %s", link);
    }
    return TRUE;
}

static gboolean fill(Tree *tree, GBytes *self, GError **error) {
    static const char users[] = "root:x:0:0::/:\nnobody:x:65534:65534::/tmp:\n";
    g_autoptr(GBytes) passwd = g_bytes_new_static(users, strlen(users));
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", getpid());
    return put(tree, KIND_IMAGE_PROGRAM, self, error) && put(tree, "/etc/passwd", passwd, error) &&
           copy_libraries(tree, running, error) && add_iptables(tree, error);
}

static gboolean build_in(const char *scratch, GBytes *self, const char *image, GError **error) {
    g_autofree char *root = g_build_filename(scratch, "root", NULL);
    g_autofree char *archive = g_build_filename(scratch, "image.tar", NULL);
    g_autoptr(GString) library_path = g_string_new("ENV LD_LIBRARY_PATH=");
    if (!fill(&(Tree){root, library_path}, self, error))
        return FALSE;
    g_string_append(library_path, "/lib");
    return tool_run(STRV("tar", "--create", "--file", archive, "--owner=0", "--group=0",
                         "--mode=a+rX", "--directory", root, "."),
                    error) &&
           tool_run(STRV("docker", "import", "--change", library_path->str, archive, image), error);
}

char *kind_image_ensure(GError **error) {
    /* Unlike its path, this is the running binary even after a rebuild. */
    g_autoptr(GBytes) self = file_read("/proc/self/exe", MAX_FILE, error);
    if (!self)
        return NULL;
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, self);
    g_autofree char *image = g_strdup_printf(REPOSITORY ":%.16s", sum);
    if (tool_run(STRV("docker", "image", "inspect", image), NULL))
        return g_steal_pointer(&image);
    g_autoptr(TempDir) scratch = tempdir_new(error);
    if (scratch && build_in(scratch->path, self, image, error))
        return g_steal_pointer(&image);
    error_context(error, "cannot build the client image");
    return NULL;
}

void kind_image_prune(const char *keep) {
    ProcessSpec spec = {
        .argv = STRV("docker", "image", "ls", "--format", "{{.Repository}}:{{.Tag}}", REPOSITORY)};
    g_autofree char *listing = tool_output(&spec, SECONDS(30), NULL);
    g_auto(GStrv) images = g_strsplit(listing ? g_strstrip(listing) : "", "\n", -1);
    for (char **image = images; *image; image++)
        if (g_strcmp0(*image, keep) != 0)
            tool_run(STRV("docker", "image", "rm", *image), NULL);
}

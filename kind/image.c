#include "kind/image.h"

#include <gio/gunixinputstream.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/tempdir.h"
#include "common/text.h"
#include "kind/tools.h"

#define REPOSITORY "pglab-client"
#define SERVER_REPOSITORY "pglab-server"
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
    /* It fails on a static program, which needs none. */
    g_auto(ProcessResult) result = {0};
    if (!process_run(&spec, SECONDS(30), &result, error))
        return FALSE;
    const char *listing = result.out;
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

static gboolean add_users(const Tree *tree, GError **error) {
    static const char users[] = "root:x:0:0::/:\nnobody:x:65534:65534::/tmp:\n";
    g_autoptr(GBytes) passwd = g_bytes_new_static(users, strlen(users));
    g_autofree char *scratch = g_build_filename(tree->root, "tmp", NULL);
    return put(tree, "/etc/passwd", passwd, error) && file_make_dir(scratch, error) &&
           (chmod(scratch, 01777) == 0 || error_from_errno(error, "cannot open up %s", scratch));
}

/* Runs between fork and exec. */
static void read_from(gpointer pipe) {
    dup2(GPOINTER_TO_INT(pipe), STDIN_FILENO);
}

/* Through a pipe, since a Docker from a snap cannot see this machine's /tmp. */
static gboolean import(const Tree *tree, const char *image, GError **error) {
    ProcessSpec pack = {.argv = STRV("tar", "--create", "--file=-", "--owner=0", "--group=0",
                                     "--mode=a+rX", "--directory", tree->root, ".")};
    g_autoptr(GSubprocess) tar = process_spawn(&pack, G_SUBPROCESS_FLAGS_STDOUT_PIPE, error);
    if (!tar)
        return FALSE;
    int pipe = g_unix_input_stream_get_fd(G_UNIX_INPUT_STREAM(g_subprocess_get_stdout_pipe(tar)));
    g_autofree char *change =
        g_strconcat("ENV LD_LIBRARY_PATH=", tree->library_path->str, "/lib", NULL);
    ProcessSpec spec = {.argv = STRV("docker", "import", "--change", change, "-", image),
                        .in_child = read_from,
                        .in_child_data = GINT_TO_POINTER(pipe)};
    g_autofree char *out = tool_output(&spec, SECONDS(600), error);
    if (!out)
        g_subprocess_force_exit(tar);
    return out && g_subprocess_wait_check(tar, NULL, error);
}

typedef gboolean (*Fill)(Tree *tree, const char *const *programs, GError **error);

static gboolean fill_client(Tree *tree, const char *const *programs, GError **error) {
    return copy(tree, *programs, KIND_IMAGE_PROGRAM, error) &&
           copy_libraries(tree, *programs, error) && add_iptables(tree, error);
}

static gboolean fill_server(Tree *tree, const char *const *programs, GError **error) {
    for (; *programs; programs++) {
        g_autofree char *name = g_path_get_basename(*programs);
        g_autofree char *path = g_build_filename("/usr/bin", name, NULL);
        if (!copy(tree, *programs, path, error) || !copy_libraries(tree, *programs, error))
            return FALSE;
    }
    return TRUE;
}

static char *name_by_checksum(const char *repository, const char *const *programs, GError **error) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (; *programs; programs++) {
        g_autoptr(GBytes) contents = file_read(*programs, MAX_FILE, error);
        if (!contents)
            return NULL;
        g_checksum_update(sum, g_bytes_get_data(contents, NULL),
                          (gssize)g_bytes_get_size(contents));
    }
    return g_strdup_printf("%s:%.16s", repository, g_checksum_get_string(sum));
}

static char *ensure(const char *repository, const char *const *programs, Fill fill,
                    GError **error) {
    g_autofree char *image = name_by_checksum(repository, programs, error);
    if (!image || tool_run(STRV("docker", "image", "inspect", image), NULL))
        return g_steal_pointer(&image);
    g_autoptr(TempDir) scratch = tempdir_new(error);
    g_autofree char *root = scratch ? g_build_filename(scratch->path, "root", NULL) : NULL;
    g_autoptr(GString) library_path = g_string_new(NULL);
    Tree tree = {root, library_path};
    if (scratch && add_users(&tree, error) && fill(&tree, programs, error) &&
        import(&tree, image, error))
        return g_steal_pointer(&image);
    error_context(error, "cannot build the image %s", repository);
    return NULL;
}

char *kind_image_ensure(GError **error) {
    /* Unlike its path, this is the running binary even after a rebuild. */
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", getpid());
    return ensure(REPOSITORY, STRV(running), fill_client, error);
}

char *kind_image_of_programs(const char *cluster, const char *const *programs, GError **error) {
    g_autofree char *image = ensure(SERVER_REPOSITORY, programs, fill_server, error);
    ProcessSpec load = {.argv = STRV("kind", "load", "docker-image", "--name", cluster, image)};
    g_autofree char *out = image ? tool_output(&load, SECONDS(1200), error) : NULL;
    return out ? g_steal_pointer(&image) : NULL;
}

void kind_image_prune(const char *keep) {
    ProcessSpec spec = {
        .argv = STRV("docker", "image", "ls", "--format", "{{.Repository}}:{{.Tag}}", "--filter",
                     "reference=" REPOSITORY, "--filter", "reference=" SERVER_REPOSITORY)};
    g_autofree char *listing = tool_output(&spec, SECONDS(30), NULL);
    g_auto(GStrv) images = g_strsplit(listing ? g_strstrip(listing) : "", "\n", -1);
    for (char **image = images; *image; image++)
        if (g_strcmp0(*image, keep) != 0)
            tool_run(STRV("docker", "image", "rm", *image), NULL);
}

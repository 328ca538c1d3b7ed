#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <gio/gio.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/loop.h"
#include "common/text.h"

GBytes *file_read(const char *path, size_t limit, GError **error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[65536];
    ssize_t count = -1;
    while (fd >= 0 && bytes->len <= limit && (count = read(fd, block, sizeof block)) > 0)
        g_string_append_len(bytes, block, count);
    if (count < 0)
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    else if (count > 0)
        error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu KiB", path, limit >> 10);
    if (fd >= 0)
        close(fd);
    return count == 0 ? g_string_free_to_bytes(g_steal_pointer(&bytes)) : NULL;
}

char *file_read_text(const char *path, size_t limit, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path, limit, error);
    if (!bytes)
        return NULL;
    size_t size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    if (strlen(text) != size) {
        error_set(error, ERROR_INPUT, "%s has NUL bytes: it is UTF-16, or not text", path);
        error_hint(error, "save it as UTF-8");
        return NULL;
    }
    return g_strdup(g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text);
}

gboolean file_write(const char *path, const char *contents, gssize length, GError **error) {
    return g_file_set_contents_full(path, contents, length, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                    error);
}

gboolean file_make_dir(const char *path, GError **error) {
    return g_mkdir_with_parents(path, 0755) == 0 ||
           error_set(error, ERROR_INPUT, "cannot make the folder %s: %s", path, g_strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    remove(path);
    return 0;
}

void file_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static char **sorted(GPtrArray *names) {
    g_ptr_array_sort(names, text_compare);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

char **file_list(const char *path) {
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    return sorted(names);
}

static gboolean is_ours(unsigned id, unsigned own, const char *sudo_variable) {
    const char *through_sudo = geteuid() == 0 ? g_getenv(sudo_variable) : NULL;
    return id == 0 || id == own || (through_sudo && g_ascii_strtoull(through_sudo, NULL, 10) == id);
}

/* In a sticky folder others can add names, but not swap those that are there. */
static gboolean check_private(const char *path, gboolean may_be_sticky, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(error, "%s", path);
    gboolean shared =
        (status.st_mode & S_IWOTH) ||
        ((status.st_mode & S_IWGRP) && !is_ours(status.st_gid, getegid(), "SUDO_GID"));
    if (!is_ours(status.st_uid, geteuid(), "SUDO_UID") ||
        (shared && !(may_be_sticky && (status.st_mode & S_ISVTX))))
        return error_set(error, ERROR_INPUT, "other users can write in %s", path);
    g_autofree char *parent = g_path_get_dirname(path);
    return g_str_equal(path, "/") || check_private(parent, TRUE, error);
}

char *file_make_trusted_dir(const char *path, gboolean may_be_sticky, GError **error) {
    if (!file_make_dir(path, error))
        return NULL;
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        error_from_errno(error, "%s", path);
    return real && (geteuid() != 0 || check_private(real, may_be_sticky, error))
               ? g_steal_pointer(&real)
               : NULL;
}

char *file_cache_path(const char *name, GError **error) {
    const char *chosen = g_getenv("PGLAB_CACHE");
    g_autofree char *cache = chosen && *chosen
                                 ? g_strdup(chosen)
                                 : g_build_filename(g_get_user_cache_dir(), "pglab", NULL);
    g_autofree char *real = file_make_trusted_dir(cache, FALSE, error);
    if (!real)
        error_hint(error, "set PGLAB_CACHE to a folder of your own");
    return real ? g_build_filename(real, name, NULL) : NULL;
}

typedef struct {
    const char *path; /* of the first place, without ".lock" */
    int places;
    int fd;
    GError *error;
} Lock;

static gboolean try_lock(gpointer data, GError **why_not G_GNUC_UNUSED) {
    Lock *lock = data;
    for (int place = 1; place <= lock->places; place++) {
        g_autofree char *path = place == 1 ? g_strconcat(lock->path, ".lock", NULL)
                                           : g_strdup_printf("%s-%d.lock", lock->path, place);
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (fd < 0) {
            error_from_errno(&lock->error, "cannot open %s", path);
            return TRUE;
        }
        if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
            lock->fd = fd;
            return TRUE;
        }
        close(fd);
    }
    return FALSE;
}

int file_cache_lock_one_of(const char *name, int places, GError **error) {
    g_autofree char *path = file_cache_path(name, error);
    g_autofree char *what = g_strconcat(path, ".lock", NULL);
    Lock lock = {path, places, .fd = -1};
    if (path && loop_until(what, try_lock, &lock, MILLIS(50), SECONDS(1800), error) && lock.error)
        g_propagate_error(error, lock.error);
    return lock.fd;
}

int file_cache_lock(const char *name, GError **error) {
    return file_cache_lock_one_of(name, 1, error);
}

GBytes *shipped_read(const char *path) {
    g_autofree char *resource = g_build_path("/", "/pglab", path, NULL);
    return g_resources_lookup_data(resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
}

char **shipped_list(const char *folder, const char *suffix) {
    g_autofree char *resource = g_build_path("/", "/pglab", folder, NULL);
    g_auto(GStrv) all =
        g_resources_enumerate_children(resource, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (char **name = all; name && *name; name++)
        if (g_str_has_suffix(*name, suffix))
            g_ptr_array_add(names, g_strndup(*name, strlen(*name) - strlen(suffix)));
    return sorted(names);
}

gboolean shipped_extract(const char *folder, const char *destination, GError **error) {
    g_auto(GStrv) names = shipped_list(folder, "");
    gboolean ok = file_make_dir(destination, error);
    for (char **name = names; ok && *name; name++) {
        g_autofree char *from = g_build_path("/", folder, *name, NULL);
        g_autofree char *to = g_build_filename(destination, *name, NULL);
        g_autoptr(GBytes) bytes = shipped_read(from);
        ok = bytes ? file_write(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error)
                   : shipped_extract(from, to, error);
    }
    return ok;
}

#include "common/mounts.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/file.h"

gboolean mounts_tmpfs(const char *path, const char *options, GError **error) {
    g_mkdir_with_parents(path, 0755);
    return mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options) == 0 ||
           error_from_errno(error, "cannot mount a tmpfs on %s", path);
}

char *mounts_barrier(const char *folder) {
    for (const char *slash = folder; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *above = g_strndup(folder, slash - folder);
        struct stat status;
        if (stat(above, &status) == 0 && !(status.st_mode & S_IXOTH))
            return g_steal_pointer(&above);
    }
    return NULL;
}

gboolean mounts_open_the_way(const char *folder, GError **error) {
    g_autofree char *barrier = mounts_barrier(folder);
    return !barrier || mounts_tmpfs(barrier, "mode=755", error);
}

gboolean mounts_put_back(const char *folder, int fd, GError **error) {
    struct stat wanted;
    struct stat there;
    if (fstat(fd, &wanted) == 0 && stat(folder, &there) == 0 && wanted.st_dev == there.st_dev &&
        wanted.st_ino == there.st_ino)
        return TRUE;
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fd);
    return file_make_dir(folder, error) &&
           (mount(source, folder, NULL, MS_BIND | MS_REC, NULL) == 0 ||
            error_from_errno(error, "cannot mount %s", folder));
}

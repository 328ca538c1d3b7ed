/* A node's view of the files: the machine's, read-only, with scratch folders of its own. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file.h"
#include "common/mounts.h"
#include "site/local/local.h"
#include "site/user.h"

/* The C library has mount_setattr and its structure only from 2.36. */
static gboolean set_read_only(const char *path, unsigned flags, gboolean read_only) {
    enum { READ_ONLY = 1 };
    const struct {
        guint64 set, clear, propagation, user_namespace;
    } change = {.set = read_only ? READ_ONLY : 0, .clear = read_only ? 0 : READ_ONLY};
    return syscall(SYS_mount_setattr, AT_FDCWD, path, flags, &change, sizeof change) == 0;
}

static gboolean seal(GError **error) {
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
        return error_from_errno(error, "cannot make the node's mounts");
    return (set_read_only("/", AT_RECURSIVE, TRUE) && set_read_only("/proc", 0, FALSE)) ||
           error_from_errno(error,
                            "cannot make the node's files read-only, which needs Linux 5.12");
}

static gboolean make_scratch(GError **error) {
    if (!mounts_tmpfs("/tmp", "mode=1777", error) ||
        !mounts_tmpfs("/dev/shm", "mode=1777", error) || !mounts_tmpfs("/run", "mode=755", error) ||
        !mounts_tmpfs("/run/postgresql", "mode=1777", error) ||
        !mounts_tmpfs(LOCAL_NODE_DIR, "mode=755", error))
        return FALSE;
    user_own(LOCAL_NODE_DIR);
    return TRUE;
}

/* Leaves what programs need in order to run, and hides homes, data and other programs' sockets. */
static gboolean cover_the_rest(const char *const *exposed, GError **error) {
    g_auto(GStrv) names = file_list("/");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat("/", *name, NULL);
        struct stat status;
        if (!g_regex_match_simple("\\A(usr|s?bin|lib\\w*|etc|dev|proc|sys|run|tmp)\\z", *name, 0,
                                  0) &&
            !g_strv_contains(exposed, path) && lstat(path, &status) == 0 &&
            S_ISDIR(status.st_mode) && !mounts_tmpfs(path, "mode=755", error))
            return FALSE;
    }
    return g_strv_contains(exposed, "/var") || symlink("/run", "/var/run") == 0 ||
           error_from_errno(error, "cannot make /var/run");
}

gboolean local_make_mounts(const char *const *exposed, gboolean sealed, GError **error) {
    umask(022);
    guint count = g_strv_length((char **)exposed);
    g_autofree int *fds = g_new(int, count);
    for (guint i = 0; i < count; i++)
        fds[i] = open(exposed[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
    gboolean ok = seal(error) && make_scratch(error) && (!sealed || cover_the_rest(exposed, error));
    for (guint i = 0; ok && i < count; i++)
        ok = mounts_open_the_way(exposed[i], error);
    for (guint i = 0; i < count; i++) {
        ok = ok && mounts_put_back(exposed[i], fds[i], error);
        close(fds[i]);
    }
    return ok && (chdir("/") == 0 || error_from_errno(error, "cannot enter /"));
}

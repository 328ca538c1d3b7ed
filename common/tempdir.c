#include "common/tempdir.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <poll.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"

static void leave_session(gpointer unused G_GNUC_UNUSED) {
    setsid();
}

/* xargs runs its command when its input ends, which is when the last holder has gone. */
static gboolean start_remover(TempDir *dir, GError **error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot make a pipe");
    dir->hold = ends[1];
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_subprocess_launcher_take_stdin_fd(launcher, ends[0]);
    g_subprocess_launcher_set_child_setup(launcher, leave_session, NULL, NULL);
    dir->remover =
        g_subprocess_launcher_spawnv(launcher, STRV("xargs", "-0r", "rm", "-rf", "--"), error);
    return dir->remover && (write(dir->hold, dir->path, strlen(dir->path) + 1) > 0 ||
                            error_from_errno(error, "cannot write to xargs"));
}

TempDir *tempdir_new(GError **error) {
    g_autofree char *made = g_dir_make_tmp("pglab-XXXXXX", error);
    if (!made)
        return NULL;
    g_autoptr(TempDir) dir = g_new(TempDir, 1);
    *dir = (TempDir){.path = g_canonicalize_filename(made, NULL), .hold = -1};
    return start_remover(dir, error) ? g_steal_pointer(&dir) : NULL;
}

void tempdir_free(TempDir *dir) {
    close(dir->hold);
    if (dir->remover) {
        /* Not on the loop, whose waits fail after Ctrl-C. Its output closes when it ends. */
        GInputStream *output = g_subprocess_get_stdout_pipe(dir->remover);
        struct pollfd ended = {g_unix_input_stream_get_fd(G_UNIX_INPUT_STREAM(output)), POLLIN, 0};
        poll(&ended, 1, 30000);
        g_object_unref(dir->remover);
    }
    rmdir(dir->path);
    g_free(dir->path);
    g_free(dir);
}

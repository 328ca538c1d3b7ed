#include "nemesis/agent/preload.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "nemesis/agent/ops.h"
#include "nemesis/agent/procfs.h"
#include "site/launch.h"

gpointer preload_install(const char *library, const char *state_file, size_t size, GError **error) {
    g_autoptr(GBytes) bytes = shipped_read(library);
    g_autofree char *path = g_strconcat(state_file, ".so", NULL);
    g_autofree char *zeroes = g_malloc0(size);
    if (!file_write(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), error) ||
        !file_write(state_file, zeroes, (gssize)size, error))
        return NULL;
    int fd = open(state_file, O_RDWR | O_CLOEXEC);
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED)
        error_from_errno(error, "cannot map %s", state_file);
    close(fd);
    launch_add_preload(path);
    return mapped == MAP_FAILED ? NULL : mapped;
}

gboolean preload_check(const json_t *wanted, const char *state_file, GError **error) {
    g_autoptr(GArray) found = procfs_find(wanted);
    for (guint i = 0; i < found->len; i++) {
        pid_t pid = g_array_index(found, Process, i).pid;
        g_autofree char *maps = procfs_read(pid, "maps", NULL);
        g_autofree char *command = procfs_read(pid, "cmdline", NULL);
        if (maps && *maps && command && !strstr(maps, state_file))
            return error_set(error, ERROR_FAILED, "%s runs without the fault's library", command);
    }
    return TRUE;
}

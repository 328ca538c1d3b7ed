#include "stacks/postgres/folder.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "stacks/program.h"

#define TIMEOUT SECONDS(120)
#define PACKED "/tmp/folder.tar"

/* Nodes pack and unpack for themselves, so that root follows no name that their user could swap. */
static char *packed_on(const Node *node) {
    return g_strdup_printf("/proc/%s/root" PACKED, node->host);
}

gboolean folder_pack(Node *node, const char *folder, const int *into, guint count, GError **error) {
    if (!program_run(node, STRV("tar", "-cf", PACKED, "-C", folder, "."), TIMEOUT, error))
        return FALSE;
    g_autofree char *path = packed_on(node);
    int packed = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t sent = 0;
    for (guint i = 0; sent == 0 && i < count; i++)
        for (off_t at = 0; (sent = sendfile(into[i], packed, &at, G_MAXINT32 / 2)) > 0;)
            continue;
    gboolean ok = sent == 0 || error_from_errno(error, "cannot copy %s", path);
    close(packed);
    unlink(path);
    return ok;
}

gboolean folder_unpack(Node *node, const char *tar, const char *folder, GError **error) {
    return program_run(node, STRV("mkdir", folder), TIMEOUT, error) &&
           program_run(node, STRV("tar", "-xf", tar, "-C", folder), TIMEOUT, error);
}

gboolean folder_copy(Node *from, const char *folder, const GPtrArray *to, GError **error) {
    g_autofree int *into = g_new(int, to->len);
    for (guint i = 0; i < to->len; i++) {
        g_autofree char *path = packed_on(to->pdata[i]);
        into[i] = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        fchmod(into[i], 0644);
    }
    gboolean ok = !to->len || folder_pack(from, folder, into, to->len, error);
    for (guint i = 0; i < to->len; i++) {
        g_autofree char *path = packed_on(to->pdata[i]);
        close(into[i]);
        ok = ok && folder_unpack(to->pdata[i], PACKED, folder, error);
        unlink(path);
    }
    return ok;
}

/* `disk_full`: a file takes all that is free on a node's disk. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "nemesis/agent/ops.h"
#include "nemesis/fault.h"

enum { BLOCK = 4096, MIB = 1 << 20 };

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    g_string_printf(fault->text, "fill the disk of %s", fault->node->name);
    return fault_needs_local_site(fault, "a node's disk is this machine's own", error);
}

static gboolean apply(Fault *fault, GError **error) {
    return fault_do(fault, "fill", NULL, error);
}

/* It ended no program, so it starts none. */
static gboolean heal(Fault *fault, GError **error) {
    return fault_has_twin(fault) || fault_do(fault, "free", NULL, error);
}

static gboolean probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    gboolean full = applied || fault_has_twin(fault);
    g_string_assign(seen, full ? "a write fails for lack of space" : "a write succeeds");
    return fault_do(fault, full ? "expect_full" : "expect_room", NULL, error);
}

/* On the node. */

static guint64 size_before; /* of a tmpfs that has been shrunk */

static gboolean resize(const char *dir, guint64 bytes, GError **error) {
    g_autofree char *option = g_strdup_printf("size=%" G_GUINT64_FORMAT, bytes);
    return mount(NULL, dir, NULL, MS_REMOUNT | MS_NOSUID | MS_NODEV, option) == 0 ||
           error_from_errno(error, "cannot resize %s", dir);
}

/* A tmpfs is memory, so it is shrunk to about what it holds rather than filled. */
static gboolean shrink(const char *dir, GError **error) {
    struct statfs disk;
    if (statfs(dir, &disk) != 0)
        return error_from_errno(error, "cannot look at %s", dir);
    if (disk.f_type != TMPFS_MAGIC || size_before)
        return TRUE;
    size_before = disk.f_blocks * disk.f_bsize;
    return resize(dir, (disk.f_blocks - disk.f_bfree) * disk.f_bsize + 16 * MIB, error);
}

static gboolean fill(const char *dir, const char *ballast, GError **error) {
    if (!shrink(dir, error))
        return FALSE;
    int fd = open(ballast, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(error, "cannot make %s", ballast);
    for (off_t piece = 1024 * MIB; piece >= BLOCK;)
        if (fallocate(fd, 0, lseek(fd, 0, SEEK_END), piece) != 0)
            piece /= 2;
    fsync(fd);
    close(fd);
    return TRUE;
}

static gboolean make_room(const char *dir, const char *ballast, GError **error) {
    guint64 size = size_before;
    size_before = 0;
    unlink(ballast);
    return !size || resize(dir, size, error);
}

static gboolean expect(const char *dir, gboolean full, GError **error) {
    int fd = open(dir, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600);
    int failure = fd < 0 ? errno : posix_fallocate(fd, 0, MIB);
    close(fd);
    return failure == (full ? ENOSPC : 0) ||
           error_set(error, ERROR_FAILED, "writing to %s: %s", dir, g_strerror(failure));
}

static gboolean work(const json_t *args, GError **error) {
    const char *action = json_text_at(args, "action"), *dir = json_text_at(args, "dir");
    g_autofree char *ballast = g_build_filename(dir, "pglab-ballast", NULL);
    if (!agent_owns_node())
        return error_set(error, ERROR_UNSUPPORTED, "%s is not the lab's own disk", dir);
    if (g_str_equal(action, "fill"))
        return fill(dir, ballast, error);
    if (g_str_equal(action, "free"))
        return make_room(dir, ballast, error);
    return expect(dir, g_str_equal(action, "expect_full"), error);
}

static void on_node(Request *request, json_t *args) {
    agent_in_thread(request, args, work);
}

const FaultKind fault_disk_full = {
    .name = "disk_full",
    .instant = TRUE,
    .summary = "leave no room on a node's disk",
    .each_node = TRUE,
    .plan = plan,
    .apply = apply,
    .heal = heal,
    .probe = probe,
    .on_node = on_node,
};

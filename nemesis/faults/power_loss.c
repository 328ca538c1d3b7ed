/* `power_loss`: a node dies without a word, and what it had not synced is gone. For this every
 * node's disk is an ext4 on a loop device, which can be shut down without writing anything. */
#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/process.h"
#include "nemesis/agent/ops.h"
#include "nemesis/network.h"
#include "nemesis/victims.h"

#define LOOP_CONTROL "/dev/loop-control"
#define DISK_BYTES ((off_t)8 << 30) /* of sparse memory */

/* From the kernel's ext4.h, which Debian 12's headers lack. */
#define EXT4_SHUTDOWN _IOR('X', 125, guint32)
enum { EXT4_WITHOUT_FLUSH = 2 };

typedef struct {
    Victims victims;
    NetEffect net;
    gboolean disk_is_back;
} PowerLoss;

static gboolean plan(Fault *fault, Roles *roles, GError **error) {
    if (!fault_needs_local_site(fault, "a node's disk is this machine's own", error) ||
        !victims_plan(fault, &((PowerLoss *)fault->state)->victims, roles, "cut the power of",
                      error))
        return FALSE;
    fault->ended = PROCESS_ALL;
    fault->net = &((PowerLoss *)fault->state)->net;
    network_cut_off(fault);
    return TRUE;
}

static gboolean prepare(Fault *fault, GError **error) {
    g_autofree char *mkfs = process_find("mkfs.ext4");
    if (geteuid() != 0 || access(LOOP_CONTROL, W_OK) != 0)
        return error_set(error, ERROR_UNSUPPORTED, "it needs root, and loop devices");
    if (!mkfs)
        return error_set(error, ERROR_UNSUPPORTED,
                         "it needs mkfs.ext4 (apt-get install e2fsprogs)");
    return fault_do_everywhere(fault, "make", error) && network_prepare(fault, error);
}

/* What the lab itself wrote to set the nodes up is not part of the experiment. */
static gboolean begin(Fault *fault, GError **error) {
    return fault_do_everywhere(fault, "sync", error);
}

/* The node is cut off before its processes die, so that nobody sees their connections close. */
static gboolean apply(Fault *fault, GError **error) {
    Census *hit = &fault->victims->hit;
    return victims_act(fault, "freeze", PROCESS_ALL, hit, error) &&
           fault_do(fault, "cut", NULL, error) && network_update(fault, error) &&
           victims_act(fault, "kill", PROCESS_ALL, hit, error);
}

/* It is left until the probe, so that the step's next node need not wait for it. */
static gboolean bring_disk_back(Fault *fault, GError **error) {
    PowerLoss *loss = fault->state;
    loss->disk_is_back = loss->disk_is_back || fault_do(fault, "mount_again", NULL, error);
    return loss->disk_is_back;
}

static gboolean heal(Fault *fault, GError **error) {
    return network_update(fault, error) && bring_disk_back(fault, error) &&
           victims_revive(fault, error);
}

static gboolean probe(Fault *fault, gboolean applied, GString *seen, GError **error) {
    if (!victims_probe_ended(fault, applied, seen, error))
        return FALSE;
    if (applied)
        g_string_append(seen, ", and an unsynced file was lost");
    return !applied ||
           (bring_disk_back(fault, error) && fault_do(fault, "expect_loss", NULL, error));
}

/* On the node. The loop device detaches itself when the agent and its mounts are gone. */

static char *device;

static gboolean attach_loop(int backing, GError **error) {
    enum { TRIES = 100 }; /* other nodes race for the same free device */
    struct loop_config config = {.fd = (guint32)backing, .info.lo_flags = LO_FLAGS_AUTOCLEAR};
    int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);
    for (int try = 0; !device && control >= 0 && try < TRIES; try++) {
        g_autofree char *path = g_strdup_printf("/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
        int loop = open(path, O_RDWR | O_CLOEXEC);
        if (loop >= 0 && ioctl(loop, LOOP_CONFIGURE, &config) == 0)
            device = g_steal_pointer(&path);
        else if (loop >= 0)
            close(loop);
    }
    gboolean ok = device || error_from_errno(error, "cannot get a loop device");
    close(control);
    return ok;
}

static gboolean mount_disk(const char *dir, GError **error) {
    return mount(device, dir, "ext4", MS_NOSUID | MS_NODEV, "noinit_itable,discard") == 0 ||
           error_from_errno(error, "cannot mount %s", device);
}

static gboolean make_disk(const char *dir, GError **error) {
    struct stat folder;
    int backing = memfd_create("pglab-disk", MFD_CLOEXEC);
    gboolean ok = (stat(dir, &folder) == 0 && ftruncate(backing, DISK_BYTES) == 0) ||
                  error_from_errno(error, "cannot make a disk for %s", dir);
    ok = ok && attach_loop(backing, error);
    close(backing);
    if (!ok)
        return FALSE;
    g_autofree char *options =
        g_strdup_printf("root_owner=%u:%u,lazy_itable_init=1,lazy_journal_init=1,nodiscard",
                        folder.st_uid, folder.st_gid);
    const char *const *argv = STRV("mkfs.ext4", "-q", "-m", "0", "-E", options, device);
    int status = 0;
    return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                        NULL, NULL, NULL, NULL, &status, error) &&
           g_spawn_check_wait_status(status, error) && mount_disk(dir, error);
}

/* Never anything but the lab's own loop device. */
static int open_disk(const char *dir, GError **error) {
    struct stat folder, loop;
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (device && fstat(fd, &folder) == 0 && stat(device, &loop) == 0 &&
        folder.st_dev == loop.st_rdev)
        return fd;
    close(fd);
    error_set(error, ERROR_FAILED, "%s is not on the lab's loop device", dir);
    return -1;
}

#define WITNESS "pglab-unsynced"

/* The witness is written last of all, and must not survive. A full disk may refuse it. */
static gboolean cut(int disk, GError **error) {
    int witness =
        openat(disk, WITNESS, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    gboolean written = (witness >= 0 && write(witness, "?", 1) == 1) || errno == ENOSPC;
    close(witness);
    guint32 how = EXT4_WITHOUT_FLUSH;
    return (written && ioctl(disk, EXT4_SHUTDOWN, &how) == 0) ||
           error_from_errno(error, "cannot shut the disk down");
}

static gboolean expect_loss(int disk, GError **error) {
    struct stat witness;
    return fstatat(disk, WITNESS, &witness, 0) != 0 || witness.st_size == 0 ||
           error_set(error, ERROR_FAILED, "an unsynced file survived");
}

/* The disk is busy until the last killed process has let go of it. */
static gboolean mount_again(const char *dir, GError **error) {
    Micros deadline = clock_now() + SECONDS(20);
    while (umount(dir) != 0) {
        if (errno != EBUSY || clock_now() > deadline)
            return error_from_errno(error, "cannot unmount %s", dir);
        g_usleep(MILLIS(10));
    }
    return mount_disk(dir, error);
}

static gboolean work(const json_t *args, GError **error) {
    const char *action = json_text_at(args, "action"), *dir = json_text_at(args, "dir");
    if (!agent_owns_node())
        return error_set(error, ERROR_UNSUPPORTED, "%s is not the lab's own disk", dir);
    if (g_str_equal(action, "make"))
        return make_disk(dir, error);
    int disk = open_disk(dir, error);
    gboolean ok = disk >= 0;
    if (ok && g_str_equal(action, "sync"))
        ok = syncfs(disk) == 0 || error_from_errno(error, "cannot sync %s", dir);
    else if (ok && g_str_equal(action, "cut"))
        ok = cut(disk, error);
    else if (ok && g_str_equal(action, "expect_loss"))
        ok = expect_loss(disk, error);
    close(disk);
    return ok && (!g_str_equal(action, "mount_again") || mount_again(dir, error));
}

static void on_node(Request *request, json_t *args) {
    agent_in_thread(request, args, work);
}

const FaultKind fault_power_loss = {
    .name = "power_loss",
    .instant = TRUE,
    .summary = "cut a node's power: it falls silent, and unsynced writes are lost",
    .traits = TRAIT_ENDS | TRAIT_PARTS,
    .state_size = sizeof(PowerLoss),
    .each_node = TRUE,
    .plan = plan,
    .prepare = prepare,
    .begin = begin,
    .apply = apply,
    .heal = heal,
    .probe = probe,
    .on_node = on_node,
};

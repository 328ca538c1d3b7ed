#include "nemesis/disk/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/error.h"
#include "common/loop.h"
#include "site/launch.h"

/* A sync that waits. */
typedef struct {
    int listener;
    guint64 id;
    guint timer; /* 0 while the disk hangs */
} HeldSync;

static const DiskState *disk;
static GSList *held;
static int to_agent; /* over which a new program sends its filter's listener */

/* A message with room for one descriptor. */
typedef struct {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
} Parcel;

static struct cmsghdr *parcel_init(Parcel *parcel) {
    *parcel = (Parcel){.data = {&parcel->byte, 1},
                       .header = {.msg_iov = &parcel->data,
                                  .msg_iovlen = 1,
                                  .msg_control = parcel->control,
                                  .msg_controllen = sizeof parcel->control}};
    return CMSG_FIRSTHDR(&parcel->header);
}

/* Between fork and exec. A program that could not be trapped does not start. */
static void install_filter(void) {
    static struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_fsync, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_fdatasync, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
    };
    int listener =
        (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                     &(struct sock_fprog){G_N_ELEMENTS(code), code});
    Parcel parcel;
    struct cmsghdr *rights = parcel_init(&parcel);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &listener, sizeof listener);
    if (listener < 0 || sendmsg(to_agent, &parcel.header, 0) < 0)
        _exit(126);
}

/* A call that a signal has broken off is gone, and comes again by itself. */
static void answer(int listener, guint64 id, gboolean fails) {
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
          &(struct seccomp_notif_resp){.id = id,
                                       .error = fails ? -EIO : 0,
                                       .flags = fails ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE});
}

static void release(HeldSync *sync) {
    answer(sync->listener, sync->id, disk->harm[DISK_SYNC].fails);
    loop_cancel(&sync->timer);
    held = g_slist_remove(held, sync);
    close(sync->listener);
    g_free(sync);
}

static gboolean end_delay(gpointer sync) {
    ((HeldSync *)sync)->timer = 0;
    release(sync);
    return G_SOURCE_REMOVE;
}

static void consider(HeldSync *sync) {
    const DiskHarm *harm = &disk->harm[DISK_SYNC];
    if (sync->timer || (!harm->hangs && !harm->delay))
        release(sync);
    else if (!harm->hangs)
        sync->timer = loop_after(harm->delay, end_delay, sync);
}

void trap_reconsider(void) {
    g_autoptr(GSList) all = g_slist_copy(held);
    for (GSList *item = all; item; item = item->next)
        consider(item->data);
}

static gboolean is_on_disk(const struct seccomp_notif *call) {
    g_autofree char *path = g_strdup_printf("/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
    struct stat file;
    return disk->device && stat(path, &file) == 0 && file.st_dev == disk->device;
}

static gboolean on_sync(int listener, GIOCondition condition, gpointer unused G_GNUC_UNUSED) {
    struct seccomp_notif call = {0};
    if (!(condition & G_IO_IN)) {
        close(listener);
        return G_SOURCE_REMOVE;
    }
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return G_SOURCE_CONTINUE;
    if (!is_on_disk(&call)) {
        answer(listener, call.id, FALSE);
        return G_SOURCE_CONTINUE;
    }
    HeldSync *sync = g_new(HeldSync, 1);
    *sync = (HeldSync){fcntl(listener, F_DUPFD_CLOEXEC, 0), call.id, 0};
    held = g_slist_prepend(held, sync);
    consider(sync);
    return G_SOURCE_CONTINUE;
}

static gboolean on_program(int socket, GIOCondition condition G_GNUC_UNUSED,
                           gpointer unused G_GNUC_UNUSED) {
    Parcel parcel;
    const struct cmsghdr *rights = parcel_init(&parcel);
    int listener = -1;
    if (recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC) > 0 && parcel.header.msg_controllen) {
        memcpy(&listener, CMSG_DATA(rights), sizeof listener);
        g_unix_fd_add(listener, G_IO_IN | G_IO_HUP, on_sync, NULL);
    }
    return G_SOURCE_CONTINUE;
}

gboolean trap_syncs(const char *part, const DiskState *state, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(error, "cannot make a socket pair");
    disk = state;
    to_agent = ends[1];
    g_unix_fd_add(ends[0], G_IO_IN, on_program, NULL);
    launch_set_hook(part, install_filter);
    return TRUE;
}

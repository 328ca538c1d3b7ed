/* Preloaded into a node's programs, so that their calls on the node's disk hang, are slow or fail.
 * Unlike a slow device, a wait in here is one that a lab which skips time can see through. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <linux/futex.h>
#include <linux/limits.h>
#include <linux/stat.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "nemesis/disk/state.h"

/* unistd.h would declare the functions that are defined below, with other types. */
long syscall(long number, ...);

static const DiskState *state;

__attribute__((constructor)) static void map_state(void) {
    int saved = errno;
    long fd = syscall(SYS_openat, AT_FDCWD, DISK_STATE_FILE, O_RDONLY | O_CLOEXEC);
    void *mapped = mmap(NULL, sizeof *state, PROT_READ, MAP_SHARED, (int)fd, 0);
    state = mapped == MAP_FAILED ? NULL : mapped;
    syscall(SYS_close, fd);
    errno = saved;
}

/* A path that does not exist is where its nearest folder is. */
static int is_on_disk(int fd, const char *path) {
    char rest[PATH_MAX] = "";
    struct statx status;
    strncat(rest, path ? path : "", sizeof rest - 1);
    while (syscall(SYS_statx, fd, rest, AT_EMPTY_PATH, 0, &status) != 0) {
        char *slash = strrchr(rest, '/');
        if (!*rest || slash == rest)
            return 0;
        *(slash ? slash : rest) = '\0';
    }
    return makedev(status.stx_dev_major, status.stx_dev_minor) == state->device;
}

/* As in the kernel, only SIGKILL ends the wait. A change of the faults ends a delay. */
static void wait_for_disk(const DiskHarm *harm) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    unsigned seen = state->changes;
    for (; harm->hangs; seen = state->changes)
        syscall(SYS_futex, &state->changes, FUTEX_WAIT, seen, NULL);
    int64_t delay = harm->delay;
    if (delay)
        syscall(SYS_futex, &state->changes, FUTEX_WAIT, seen,
                &(struct timespec){delay / 1000000, delay % 1000000 * 1000});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int fails(DiskCall call, int fd, const char *path) {
    if (!state || !state->device)
        return 0;
    int saved = errno;
    if (call == DISK_WRITE && !path && (syscall(SYS_fcntl, fd, F_GETFL) & O_DSYNC))
        call = DISK_SYNC;
    const DiskHarm *harm = &state->harm[call];
    int hit = (harm->hangs || harm->delay || harm->fails) && is_on_disk(fd, path);
    if (hit)
        wait_for_disk(harm);
    hit = hit && harm->fails;
    errno = hit ? EIO : saved;
    return hit;
}

/* Every function below takes up to six integers or pointers, which travel in registers. */
#define WRAP(name, failure, call, fd, path)                                                       \
    long wrap_##name(long a, long b, long c, long d, long e, long f) __asm__(#name);              \
    long wrap_##name(long a, long b, long c, long d, long e, long f) {                            \
        static long (*real)(long, long, long, long, long, long);                                  \
        if (!real)                                                                                \
            real = dlsym(RTLD_NEXT, #name);                                                       \
        return fails(call, (int)(fd), (const char *)(path)) ? (failure) : real(a, b, c, d, e, f); \
    }

#define ON_FD(name, call) WRAP(name, -1, call, a, 0)
#define ON_PATH(name, call) WRAP(name, -1, call, AT_FDCWD, a)
#define ON_PATH_AT(name, call) WRAP(name, -1, call, a, b)
#define AND_64(ON, name, call) ON(name, call) ON(name##64, call)

#define OPENING(flags) ((flags) & (O_CREAT | O_TRUNC) ? DISK_WRITE : DISK_READ)
#define ON_STREAM(name, call) WRAP(name, 0, call, AT_FDCWD, a)
#define ON_FD_WITH_ERRNO(name, call) WRAP(name, EIO, call, a, 0)

// clang-format off
AND_64(ON_PATH, open, OPENING(b))
ON_PATH(__open_2, OPENING(b))
ON_PATH(__open64_2, OPENING(b))
AND_64(ON_PATH_AT, openat, OPENING(c))
AND_64(ON_STREAM, fopen, *(const char *)b == 'r' ? DISK_READ : DISK_WRITE)
ON_STREAM(opendir, DISK_READ)
AND_64(ON_PATH, stat, DISK_READ)
AND_64(ON_PATH, lstat, DISK_READ)
AND_64(ON_PATH_AT, fstatat, DISK_READ)
ON_PATH(access, DISK_READ)
ON_FD(read, DISK_READ)
ON_FD(__read_chk, DISK_READ)
AND_64(ON_FD, pread, DISK_READ)
ON_FD(__pread_chk, DISK_READ)
ON_FD(__pread64_chk, DISK_READ)
AND_64(ON_FD, preadv, DISK_READ)

ON_FD(write, DISK_WRITE)
AND_64(ON_FD, pwrite, DISK_WRITE)
AND_64(ON_FD, pwritev, DISK_WRITE)
AND_64(ON_FD, ftruncate, DISK_WRITE)
AND_64(ON_PATH, truncate, DISK_WRITE)
AND_64(ON_FD_WITH_ERRNO, posix_fallocate, DISK_WRITE)
ON_PATH(rename, DISK_WRITE)
ON_PATH(link, DISK_WRITE)
ON_PATH(unlink, DISK_WRITE)
ON_PATH_AT(unlinkat, DISK_WRITE)
ON_PATH(mkdir, DISK_WRITE)
ON_PATH(rmdir, DISK_WRITE)

ON_FD(fsync, DISK_SYNC)
ON_FD(fdatasync, DISK_SYNC)
ON_FD(syncfs, DISK_SYNC)
// clang-format on

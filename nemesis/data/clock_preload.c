/* Preloaded into a node's programs to shift their wall clock. Monotonic time and sleeps stay true,
 * as they do when a real clock is set. */
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "nemesis/clock_shift.h"

enum { MILLION = 1000000, BILLION = 1000000000 };

static int (*true_gettime)(clockid_t, struct timespec *);
static int (*true_sem_timedwait)(sem_t *, const struct timespec *);
static ClockShiftFile *file;

/* Another library's constructor may ask the time before this one has run. */
__attribute__((constructor)) static void start(void) {
    if (true_gettime)
        return;
    int fd = open(CLOCK_SHIFT_FILE, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        void *mapped = mmap(NULL, sizeof *file, PROT_READ, MAP_SHARED, fd, 0);
        file = mapped == MAP_FAILED ? NULL : mapped;
        close(fd);
    }
    true_sem_timedwait = dlsym(RTLD_NEXT, "sem_timedwait");
    true_gettime = dlsym(RTLD_NEXT, "clock_gettime");
}

static void shift(struct timespec *time, int direction) {
    struct timespec now;
    if (!file || true_gettime(CLOCK_MONOTONIC, &now) != 0)
        return;
    const ClockShift *current = &file->slots[atomic_load(&file->current) % CLOCK_SHIFT_SLOTS];
    int64_t by = direction * clock_shift_at(current, now.tv_sec * MILLION + now.tv_nsec / 1000);
    int64_t nanoseconds = time->tv_nsec + by % MILLION * 1000 + BILLION;
    time->tv_sec += by / MILLION + nanoseconds / BILLION - 1;
    time->tv_nsec = nanoseconds % BILLION;
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    start();
    int status = true_gettime(clock, time);
    if (status == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        shift(time, 1);
    return status;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timespec now;
    int status = clock_gettime(CLOCK_REALTIME, &now);
    *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    return status;
}

time_t time(time_t *out) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (out)
        *out = now.tv_sec;
    return now.tv_sec;
}

/* The caller took its deadline from the shifted clock, and the kernel goes by the true one. */
int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline) {
    struct timespec truly = *deadline;
    start();
    shift(&truly, -1);
    return true_sem_timedwait(semaphore, &truly);
}

/* Shifts a program's clocks. The timekeeper gives it to every program of a lab as its vDSO, to add
 * the time that was skipped. The `clock` fault preloads it, to make one node's wall clock wrong. */
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "site/time/clock_library.h"

enum { MILLION = 1000000, BILLION = 1000000000 };

__attribute__((visibility("hidden"))) ClockBase base;
static ClockShiftFile *file;

/* Nobody relocates a vDSO, so this part calls nothing outside it. */

static void add(struct timespec *time, int64_t micros) {
    int64_t nanoseconds = time->tv_nsec + micros % MILLION * 1000 + BILLION;
    time->tv_sec += micros / MILLION + nanoseconds / BILLION - 1;
    time->tv_nsec = nanoseconds % BILLION;
}

static int64_t wall_error(void) {
    struct timespec now;
    if (!file || base.read_below(CLOCK_MONOTONIC, &now) != 0)
        return 0;
    const ClockShift *current = &file->slots[atomic_load(&file->current) % CLOCK_SHIFT_SLOTS];
    return clock_shift_at(current, now.tv_sec * MILLION + now.tv_nsec / 1000);
}

static int read_clock(clockid_t clock, struct timespec *time) {
    int status = base.read_below(clock, time);
    /* The negative clocks count processor time too. */
    if (status != 0 || clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID ||
        clock == CLOCK_THREAD_CPUTIME_ID)
        return status;
    int is_wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE;
    add(time, base.gained + (is_wall ? wall_error() : 0));
    return 0;
}

static int read_timeval(struct timeval *restrict time, void *restrict zone) {
    struct timespec now;
    int status = read_clock(CLOCK_REALTIME, &now);
    if (time)
        *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    return status;
}

static time_t read_seconds(time_t *out) {
    struct timespec now;
    read_clock(CLOCK_REALTIME, &now);
    if (out)
        *out = now.tv_sec;
    return now.tv_sec;
}

extern __typeof__(read_clock) __vdso_clock_gettime __attribute__((alias("read_clock")));
extern __typeof__(read_timeval) __vdso_gettimeofday __attribute__((alias("read_timeval")));
extern __typeof__(read_seconds) __vdso_time __attribute__((alias("read_seconds")));

/* When preloaded. Monotonic time and sleeps stay true, as they do when a real clock is set. */

static int (*true_sem_timedwait)(sem_t *, const struct timespec *);

/* Another library's constructor may ask the time before this one has run. */
__attribute__((constructor)) static void start(void) {
    if (base.read_below)
        return;
    int fd = open(CLOCK_SHIFT_FILE, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        void *mapped = mmap(NULL, sizeof *file, PROT_READ, MAP_SHARED, fd, 0);
        file = mapped == MAP_FAILED ? NULL : mapped;
        close(fd);
    }
    true_sem_timedwait = dlsym(RTLD_NEXT, "sem_timedwait");
    base.read_below = dlsym(RTLD_NEXT, "clock_gettime");
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    start();
    return read_clock(clock, time);
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    start();
    return read_timeval(time, zone);
}

time_t time(time_t *out) {
    start();
    return read_seconds(out);
}

/* The caller took its deadline from the shifted clock, and the kernel goes by the true one. */
int sem_timedwait(sem_t *restrict semaphore, const struct timespec *restrict deadline) {
    struct timespec truly = *deadline;
    start();
    add(&truly, -wall_error());
    return true_sem_timedwait(semaphore, &truly);
}

/* The timekeeper, on real processes. Each case is this program again, on a lab's clock. It waits
 * for hours, so a wait that was not moved shows as a test that never ends. */
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "common/procfs.h"
#include "common/skip.h"
#include "site/time/timekeeper.h"
#include "tests/support/testing.h"

/* On a busy machine a wait may end late, and begin late where another process ends it. */
enum { HOUR = 3600, SLACK = 120, EARLY = 60 };

static const struct timespec an_hour = {HOUR, 0};
static int quiet[2]; /* a pipe that nobody writes in */

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double now(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

#define assert_about(value, wanted)                     \
    G_STMT_START {                                      \
        double value_ = (value);                        \
        g_assert_cmpfloat(value_, >=, wanted);          \
        g_assert_cmpfloat(value_, <, (wanted) + SLACK); \
    }                                                   \
    G_STMT_END

/* The call takes `seconds`, and gives `wanted`: its result, or the negative errno. */
#define assert_takes(seconds, call, wanted)                          \
    G_STMT_START {                                                   \
        double began_ = now();                                       \
        long result_ = (call);                                       \
        g_assert_cmpint(result_ < 0 ? -errno : result_, ==, wanted); \
        assert_about(now() - began_, seconds);                       \
    }                                                                \
    G_STMT_END

static struct timespec *in_an_hour(clockid_t clock) {
    static struct timespec then;
    clock_gettime(clock, &then);
    then.tv_sec += HOUR;
    return &then;
}

static int epoll_of_quiet(void) {
    int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, quiet[0], &(struct epoll_event){.events = EPOLLIN});
    return epoll;
}

static void waits_for_descriptors(void) {
    struct pollfd polled = {quiet[0], POLLIN, POLLERR};
    assert_takes(HOUR, poll(&polled, 1, HOUR * 1000), 0);
    g_assert_cmpint(polled.revents, ==, 0);
    assert_takes(HOUR, ppoll(&polled, 1, &an_hour, NULL), 0);

    int epoll = epoll_of_quiet();
    struct epoll_event event;
    assert_takes(HOUR, epoll_wait(epoll, &event, 1, HOUR * 1000), 0);
    assert_takes(HOUR, epoll_pwait(epoll, &event, 1, HOUR * 1000, NULL), 0);
    assert_takes(HOUR, syscall(SYS_epoll_pwait2, epoll, &event, 1, &an_hour, NULL, 0), 0);

    for (int raw = 0; raw <= 1; raw++) {
        fd_set set;
        FD_ZERO(&set);
        FD_SET(quiet[0], &set);
        struct timeval left = {HOUR, 0};
        assert_takes(HOUR,
                     raw ? syscall(SYS_select, quiet[0] + 1, &set, NULL, NULL, &left)
                         : select(quiet[0] + 1, &set, NULL, NULL, &left),
                     0);
        g_assert_false(FD_ISSET(quiet[0], &set));
        g_assert_cmpint(left.tv_sec, ==, 0);
    }
}

static void sleeps_and_locks(void) {
    assert_takes(HOUR, nanosleep(&an_hour, NULL), 0);
    assert_takes(HOUR, syscall(SYS_nanosleep, &an_hour, NULL), 0);
    assert_takes(HOUR, syscall(SYS_futex, &(int){0}, FUTEX_WAIT_PRIVATE, 0, &an_hour), -ETIMEDOUT);
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_MONOTONIC; clock++) {
        assert_takes(HOUR, clock_nanosleep(clock, TIMER_ABSTIME, in_an_hour(clock), NULL), 0);
        assert_takes(HOUR, sem_clockwait(&semaphore, clock, in_an_hour(clock)), -ETIMEDOUT);
    }
    sigset_t none;
    sigemptyset(&none);
    assert_takes(HOUR, sigtimedwait(&none, NULL, &an_hour), -EAGAIN);
    int set = semget(IPC_PRIVATE, 1, 0600);
    assert_takes(HOUR, semtimedop(set, &(struct sembuf){.sem_op = -1}, 1, &an_hour), -EAGAIN);
    semctl(set, 0, IPC_RMID);
}

static void every_clock_moves(void) {
    double wall = seconds_on(CLOCK_REALTIME), boot = seconds_on(CLOCK_BOOTTIME);
    double processor = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep(HOUR + 1);
    assert_about(seconds_on(CLOCK_REALTIME) - wall, HOUR);
    assert_about(seconds_on(CLOCK_BOOTTIME) - boot, HOUR);
    assert_about((double)time(NULL) - wall + 1, HOUR);
    struct timeval day;
    gettimeofday(&day, NULL);
    assert_about((double)day.tv_sec - wall + 1, HOUR);
    assert_about(seconds_on(CLOCK_PROCESS_CPUTIME_ID) - processor, 0);
    assert_about(IN_SECONDS(skip_gained()), HOUR - EARLY);
}

static void do_nothing(int signal G_GNUC_UNUSED) {
}

static void alarms_break_waits(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    alarm(3 * HOUR);
    struct timespec left = {0};
    sleep(HOUR);
    g_assert_cmpint(alarm(HOUR), <=, 2 * HOUR);
    assert_takes(HOUR - EARLY, nanosleep(&(struct timespec){3 * HOUR, 0}, &left), -EINTR);
    assert_about(left.tv_sec + EARLY, 2 * HOUR);

    struct itimerval timer = {{HOUR, 0}, {HOUR, 0}};
    setitimer(ITIMER_REAL, &timer, NULL);
    struct timeval rest = {3 * HOUR, 0};
    assert_takes(HOUR - EARLY, select(0, NULL, NULL, NULL, &rest), -EINTR);
    assert_about(rest.tv_sec + EARLY, 2 * HOUR);
    assert_takes(HOUR - EARLY, pause(), -EINTR);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, &timer);
    g_assert_cmpint(timer.it_interval.tv_sec, ==, HOUR);
    assert_takes(2 * HOUR, sleep(2 * HOUR), 0);
}

static int exit_status(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void signals_keep_the_deadline(void) {
    pid_t child = fork();
    if (!child) {
        assert_takes(4 * HOUR, poll(NULL, 0, 4 * HOUR * 1000), 0);
        assert_takes(2 * HOUR, select(0, NULL, NULL, NULL, &(struct timeval){2 * HOUR, 0}), 0);
        /* Frozen across its deadline, it wakes at the thaw. */
        assert_takes(4 * HOUR - EARLY, sleep(2 * HOUR), 0);
        _exit(0);
    }
    const int each_hour[] = {SIGWINCH, SIGSTOP, SIGCONT, 0, SIGWINCH, 0, SIGSTOP, 0, 0, SIGCONT};
    for (size_t i = 0; i < G_N_ELEMENTS(each_hour); i++) {
        sleep(HOUR);
        kill(child, each_hour[i]);
    }
    g_assert_cmpint(exit_status(child), ==, 0);
}

static void an_old_deadline_wakes_nobody(void) {
    if (!fork()) {
        for (int hours = 1; hours <= 2; hours++) {
            sleep(hours * HOUR);
            g_assert_cmpint(write(quiet[1], "", 1), ==, 1);
        }
        _exit(0);
    }
    int epoll = epoll_of_quiet();
    struct epoll_event event;
    assert_takes(HOUR - EARLY, epoll_wait(epoll, &event, 1, 2 * HOUR * 1000), 1);
    g_assert_cmpint(read(quiet[0], &event, 1), ==, 1);
    assert_takes(2 * HOUR - EARLY, epoll_wait(epoll, &event, 1, -1), 1);
}

static void start_a_sleeper(void) {
    if (!fork())
        for (;;)
            sleep(HOUR);
}

static void compute(double seconds) {
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds;
         seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;)
        continue;
}

static sem_t turns[2];

static gpointer take_turns(gpointer mine) {
    for (int i = 0; i < 2000; i++) {
        sem_wait(&turns[GPOINTER_TO_INT(mine)]);
        compute(20e-6);
        sem_post(&turns[!GPOINTER_TO_INT(mine)]);
    }
    return NULL;
}

static void work_takes_its_real_time(void) {
    start_a_sleeper();
    compute(0.1);
    /* Each of two threads sleeps until the other wakes it. */
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    GThread *first = g_thread_new("first", take_turns, GINT_TO_POINTER(0));
    g_thread_join(g_thread_new("second", take_turns, GINT_TO_POINTER(1)));
    g_thread_join(first);
    g_assert_cmpint(skip_gained(), ==, 0);
    sleep(HOUR);
    g_assert_cmpint(skip_gained(), >, 0);
}

/* The parent of a vfork is in the state of a process that waits for a disk. */
static void disk_waits_take_their_real_time(void) {
    start_a_sleeper();
    if (!syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0)) {
        poll(NULL, 0, 200);
        _exit(0);
    }
    g_assert_cmpint(skip_gained(), ==, 0);
}

static void nothing_is_skipped_unless_allowed(void) {
    skip_allow(FALSE);
    poll(NULL, 0, 200);
    g_assert_cmpint(skip_gained(), ==, 0);
}

static void start_times_follow(void) {
    sleep(HOUR);
    double forked = seconds_on(CLOCK_BOOTTIME);
    pid_t child = fork();
    if (!child)
        pause();
    sleep(HOUR);
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", child);
    char stat[1000] = "";
    g_assert_cmpint(read(open(path, O_RDONLY | O_CLOEXEC), stat, sizeof stat - 1), >, 0);
    g_assert_cmpint(g_ascii_strtoll(stat, NULL, 10), ==, child);
    double born = g_ascii_strtod(procfs_stat_field(stat, STAT_BORN), NULL) / sysconf(_SC_CLK_TCK);
    assert_about(born + 1, forked);
}

static char *output_of(const char *const *argv) {
    g_autoptr(GError) error = NULL;
    char *said = process_output(&(ProcessSpec){.argv = argv}, SECONDS(10 * HOUR), &error);
    g_assert_no_error(error);
    return said;
}

/* The number that a static program of this source prints. */
static double told_by(const char *code) {
    g_autofree char *text =
        g_strconcat("#include <stdio.h>\n#include <time.h>\n#include <unistd.h>\n"
                    "#include <sys/syscall.h>\n",
                    code, NULL);
    const char *source = testing_file(testing_dir(), "static.c", text);
    g_autofree char *program = g_strconcat(source, ".out", NULL);
    g_free(output_of(STRV("gcc", "-static", "-o", program, source)));
    g_autofree char *told = output_of(STRV(program));
    return g_ascii_strtod(told, NULL);
}

static void static_programs_follow(void) {
    time_t began = time(NULL);
    assert_about(
        told_by("int main(void) { sleep(3600); printf(\"%ld\", time(0)); }") - (double)began, HOUR);
}

/* It has Go's note, sleeps by Go's call, and prints how long that took. */
#define LIKE_GO(sleeps, length)                                                            \
    "__asm__(\".pushsection .note.go.buildid, \\\"a\\\", @note; .balign 4; .long 4, 0, 4;" \
    ".ascii \\\"Go\\\"; .byte 0, 0; .popsection\");"                                       \
    "double now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t);"            \
    "  return t.tv_sec + t.tv_nsec / 1e9; }"                                               \
    "int main(void) { double began = now();"                                               \
    "  for (int i = 0; i < " #sleeps "; i++)"                                              \
    "    if (syscall(SYS_nanosleep, &(struct timespec){" length "}, 0)) return 1;"         \
    "  printf(\"%f\", now() - began); }"

/* A wait is some 35 ms late, unless another's jump happens to end it sooner. */
static void go_waits_are_late_but_never_early(void) {
    assert_about(told_by(LIKE_GO(1, "3600, 0")), HOUR);
    assert_about(told_by(LIKE_GO(100, "0, 20000")), 1);
}

/* A child that has ended must be reaped, and its status known. */
static void children_end(void) {
    for (int i = 0; i < 20; i++) {
        g_auto(ProcessResult) result = {0};
        g_assert_true(process_run(&(ProcessSpec){.argv = STRV("sh", "-c", "sleep 100; exit 7")},
                                  SECONDS(HOUR), &result, NULL));
        g_assert_cmpint(result.status, ==, 7);
    }
    g_assert_cmpint(waitpid(-1, NULL, WNOHANG), ==, -1);
}

static void use_timerfd(void) {
    timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), 0, &(struct itimerspec){{0}, an_hour},
                    NULL);
}

static void use_posix_timer(void) {
    timer_create(CLOCK_MONOTONIC, NULL, &(timer_t){0});
}

static void use_raw_clock(void) {
    syscall(SYS_clock_gettime, CLOCK_BOOTTIME, &(struct timespec){0});
}

static void use_socket_timeout(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){0}, sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
}

static void use_another_clock(void) {
    clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &(struct timespec){0}, NULL);
}

static void use_kernels_vdso(void) {
    close(open("/proc/self/auxv", O_RDONLY | O_CLOEXEC));
}

typedef struct {
    const char *name;
    void (*subject)(void);
    const char *stray; /* what the timekeeper must say of it */
} Case;

static const Case cases[] = {
    {"descriptors", waits_for_descriptors, NULL},
    {"sleeps-and-locks", sleeps_and_locks, NULL},
    {"clocks", every_clock_moves, NULL},
    {"alarms", alarms_break_waits, NULL},
    {"signals", signals_keep_the_deadline, NULL},
    {"old-deadline", an_old_deadline_wakes_nobody, NULL},
    {"work", work_takes_its_real_time, NULL},
    {"disk-wait", disk_waits_take_their_real_time, NULL},
    {"not-allowed", nothing_is_skipped_unless_allowed, NULL},
    {"start-times", start_times_follow, NULL},
    {"static-program", static_programs_follow, NULL},
    {"go", go_waits_are_late_but_never_early, NULL},
    {"children", children_end, NULL},
    {"stray/timerfd", use_timerfd, "it calls timerfd_settime"},
    {"stray/posix-timer", use_posix_timer, "it calls timer_create"},
    {"stray/raw-clock", use_raw_clock, "it calls clock_gettime"},
    {"stray/socket-timeout", use_socket_timeout, "it sets SO_RCVTIMEO"},
    {"stray/kernels-vdso", use_kernels_vdso, "it looks up the kernel's own vDSO"},
    {"stray/another-clock", use_another_clock, "it sleeps by a clock other than"},
};

static void be_subject(const Case *wanted) {
    g_assert_cmpint(pipe(quiet), ==, 0);
    signal(SIGINT, SIG_IGN);
    skip_allow(TRUE);
    wanted->subject();
    g_autofree char *stray = skip_stray();
    g_assert_true(!stray == !wanted->stray);
}

static void be_keeper(const Case *wanted) {
    g_autofree char *self = process_self();
    g_autoptr(GError) why = NULL;
    /* As `> >(tee log)` in a shell leaves one: it ends only after us. */
    g_assert_cmpint(pipe2(quiet, O_CLOEXEC), ==, 0);
    if (!fork())
        _exit(close(quiet[1]) || read(quiet[0], &(char){0}, 1));
    int status = timekeeper_run(STRV(self, "-q", "-p", g_test_get_path()), &why);
    g_assert_cmpint(status, ==, wanted->stray ? -1 : 0);
    if (wanted->stray) {
        assert_contains(why->message, "test_timekeeper does not follow");
        assert_contains(why->message, wanted->stray);
    }
}

static void test_case(gconstpointer wanted) {
    if (skip_has_keeper()) {
        be_subject(wanted);
    } else if (g_test_subprocess()) {
        be_keeper(wanted);
    } else {
        g_test_trap_subprocess(NULL, SECONDS(SLACK), G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/timekeeper/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}

#include "site/time/idle.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/procfs.h"

/* Calls in which a thread that does not run waits for another, never for a disk. */
static const int plain_waits[] = {
#ifdef SYS_poll
    SYS_epoll_wait, SYS_poll,     SYS_select,
#endif
    SYS_futex,      SYS_ppoll,    SYS_pselect6,        SYS_epoll_pwait,    SYS_wait4,
    SYS_nanosleep,  SYS_recvfrom, SYS_clock_nanosleep, SYS_restart_syscall};

static guint64 look; /* counts the calls of lab_is_idle */

static const char *read_file(const Thread *thread, const char *name, int *fd) {
    static char text[64];
    if (*fd < 0) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task/%d/%s", thread->tid, thread->tid, name);
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = pread(*fd, text, sizeof text - 1, 0);
    text[MAX(length, 0)] = '\0';
    return text;
}

static gint64 processor_time(Program *program) {
    if (program->look != look)
        program->processor_time = clock_processor_time(program->processor_clock);
    program->look = look;
    return program->processor_time;
}

static gboolean is_private_futex(const char *arguments) {
    char *second = NULL;
    g_ascii_strtoull(arguments, &second, 16);
    return (g_ascii_strtoull(second, NULL, 16) & FUTEX_PRIVATE_FLAG) != 0;
}

/* `syscall` is read in half the time of `stat`. */
static gboolean is_asleep(Thread *thread) {
    const char *call = read_file(thread, "syscall", &thread->syscall_fd);
    if (g_str_has_prefix(call, "running"))
        return FALSE;
    char *arguments = NULL;
    gint64 number = g_ascii_strtoll(call, &arguments, 10);
    /* Signals from other processes go to the first thread. */
    thread->on_own_futex =
        number == SYS_futex && !thread_leads(thread) && is_private_futex(arguments);
    for (size_t i = 0; arguments != call && i < G_N_ELEMENTS(plain_waits); i++)
        if (number == plain_waits[i])
            return TRUE;
    const char *state = procfs_stat_field(read_file(thread, "stat", &thread->stat_fd), STAT_STATE);
    return state && *state != 'R' && *state != 'D';
}

/* A thread sleeps on if its process has not run, and it cannot have been woken from outside. */
static gboolean is_busy(Thread *thread, gboolean nothing_runs) {
    Program *program = thread->program;
    if (program && (nothing_runs || thread->on_own_futex) && thread->asleep_at &&
        thread->asleep_at == processor_time(program))
        return FALSE;
    gboolean asleep = is_asleep(thread);
    thread->asleep_at =
        asleep && program && (nothing_runs || thread->on_own_futex) ? processor_time(program) : 0;
    return !asleep;
}

/* Some containers show a made-up count. */
static gboolean we_alone_run_on_the_machine(void) {
    static int fd = -1;
    static struct statfs system;
    if (fd < 0)
        fstatfs(fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC), &system);
    char text[64] = "";
    return system.f_type == PROC_SUPER_MAGIC && pread(fd, text, sizeof text - 1, 0) > 0 &&
           strstr(text, " 1/");
}

static long switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw + usage.ru_nvcsw;
}

gboolean lab_is_idle(void) {
    long before = switches();
    look++;
    gboolean nothing_runs = we_alone_run_on_the_machine();
    for (GList *item = threads.head; item; item = item->next) {
        if (is_busy(item->data, nothing_runs)) {
            /* It is the likeliest to be busy the next time. */
            g_queue_unlink(&threads, item);
            g_queue_push_head_link(&threads, item);
            return FALSE;
        }
    }
    siginfo_t stopped = {0};
    waitid(P_ALL, 0, &stopped, WEXITED | WNOHANG | WNOWAIT | __WALL);
    return !stopped.si_pid && switches() == before;
}

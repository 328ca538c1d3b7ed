#include "site/time/idle.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>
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
long n_reads, n_R, n_D;

static const char *read_file(const Thread *thread, const char *name, int *fd) {
    static char text[64];
    if (*fd < 0) {
        g_autofree char *path =
            g_strdup_printf("/proc/%d/task/%d/%s", thread->tid, thread->tid, name);
        *fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    n_reads++;
    ssize_t length = pread(*fd, text, sizeof text - 1, 0);
    text[MAX(length, 0)] = '\0';
    return text;
}

static gint64 processor_time(Program *program) {
    if (program->look != look)
        program->processor_time = clock_processor_time(program->pid);
    program->look = look;
    return program->processor_time;
}

static gboolean is_private_futex(const char *arguments) {
    char *second = NULL;
    g_ascii_strtoull(arguments, &second, 16);
    return (g_ascii_strtoull(second, NULL, 16) & FUTEX_PRIVATE_FLAG) != 0;
}

/* `syscall` is read in half the time of `stat`. */
static gboolean is_busy(Thread *thread) {
    if (thread->parked_at && thread->parked_at == processor_time(thread->program))
        return FALSE;
    thread->parked_at = 0;
    const char *call = read_file(thread, "syscall", &thread->syscall_fd);
    if (g_str_has_prefix(call, "running"))
        return TRUE;
    char *arguments = NULL;
    gint64 number = g_ascii_strtoll(call, &arguments, 10);
    /* Only its own process wakes it from there; signals from others go to the first thread. */
    if (number == SYS_futex && thread->program && !thread_leads(thread) &&
        is_private_futex(arguments))
        thread->parked_at = processor_time(thread->program);
    for (size_t i = 0; arguments != call && i < G_N_ELEMENTS(plain_waits); i++)
        if (number == plain_waits[i])
            return FALSE;
    n_D++;
    const char *state = procfs_stat_field(read_file(thread, "stat", &thread->stat_fd), STAT_STATE);
    return !state || *state == 'R' || *state == 'D';
}

static long switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw + usage.ru_nvcsw;
}

gboolean lab_is_idle(void) {
    long before = switches();
    look++;
    for (GList *item = threads.head; item; item = item->next) {
        if (is_busy(item->data)) {
            /* It is the likeliest to be busy the next time. */
            g_queue_unlink(&threads, item);
            g_queue_push_head_link(&threads, item);
            n_R++;
            return FALSE;
        }
    }
    siginfo_t stopped = {0};
    waitid(P_ALL, 0, &stopped, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    return !stopped.si_pid && switches() == before;
}

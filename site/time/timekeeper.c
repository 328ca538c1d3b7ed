#include "site/time/timekeeper.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/skip.h"
#include "site/time/alarms.h"
#include "site/time/core.h"
#include "site/time/idle.h"
#include "site/time/sockets.h"
#include "site/time/start_times.h"
#include "site/time/strays.h"
#include "site/time/waits.h"

/* A shorter wait is over before the lab could be proved idle. */
#define LEAST_JUMP 150

/* How long to let a busy lab work before looking again. */
#define LEAST_PATIENCE 100
#define MOST_PATIENCE MILLIS(2)

enum {
    OPTIONS = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
              PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE
};

static struct {
    pid_t first;
    int status;      /* the first's, or -1 while it runs */
    GSList *reapers; /* threads that go on once all that has ended is handed on */
    gboolean allowed, stray_told, asked_to_end;
} keeper = {.status = -1};
long n_stops, n_scans, n_jumps, n_int, n_hint, n_trap[100], t_scan;
extern long n_reads, n_R, n_D;

static void on_question(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    if (call->args[1] == SKIP_ASK_ALLOW) {
        strays_begin_to_count();
        keeper.allowed = call->args[2] != 0;
    } else if (call->args[1] == SKIP_ASK_STRAY && stray_text()) {
        char text[SKIP_STRAY_SIZE] = "";
        g_strlcpy(text, stray_text(), sizeof text);
        keeper.stray_told = tracee_write(thread->tid, call->args[2], text, sizeof text);
    }
    tracee_answer(thread->tid, lab_gained());
}

/* A pidfd shows a child's end before we have handed that on, and GLib would then never reap it. */
static void on_reaping(Thread *thread, const Syscall *call G_GNUC_UNUSED,
                       const Trap *trap G_GNUC_UNUSED) {
    keeper.reapers = g_slist_prepend(keeper.reapers, GINT_TO_POINTER(thread->tid));
}

static const Trap own_traps[] = {{SYS_waitid, {ARG_IS(0, P_PIDFD)}, on_reaping, NULL},
                                 {SYS_prctl, {ARG_IS(0, SKIP_PRCTL)}, on_question, NULL},
                                 {0}};

static void on_trap(Thread *thread) {
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) <= 0)
        return;
    const Trap *trap = filter_trap(info.seccomp.ret_data);
    n_trap[info.seccomp.ret_data % 100]++;
    Syscall call = {.number = (gint64)info.seccomp.nr};
    memcpy(call.args, info.seccomp.args, sizeof call.args);
    if (trap)
        trap->handle(thread, &call, trap);
    else
        stray_note(thread, "is built for another processor");
}

static pid_t event_pid(const Thread *thread) {
    unsigned long pid = 0;
    ptrace(PTRACE_GETEVENTMSG, thread->tid, 0, &pid);
    return (pid_t)pid;
}

/* The child's own first stop may have come first, and then it has been waiting for this. */
static void on_birth(const Thread *parent) {
    pid_t tid = event_pid(parent);
    Thread *waiting = thread_find(tid);
    if (!waiting && (!tid || kill(tid, 0) != 0))
        return;
    Thread *child = waiting ?: thread_add(tid);
    thread_adopt(child, parent->program);
    if (thread_leads(child))
        sockets_forked(parent->program, child->program);
    if (waiting)
        ptrace(PTRACE_CONT, tid, 0, 0);
}

static void on_exec(Thread *thread) {
    /* The thread that executes takes the id of the process. */
    Thread *former = thread_find(event_pid(thread));
    if (former && former != thread)
        thread_remove(former);
    vdso_unref(thread->program->vdso);
    thread->program->vdso = vdso_install(thread->tid);
    if (!thread->program->vdso && tracee_get(thread->tid, &(Syscall){0}))
        stray_note(thread, "cannot be given that clock");
}

static void on_stop(Thread *thread, int event, int signal) {
    n_stops++;
    gboolean is_signal = !event && signal != (SIGTRAP | 0x80);
    if (is_signal || event == PTRACE_EVENT_STOP)
        wait_settle(thread);
    thread->wait.armed = thread->wait.interrupted = FALSE;
    if (event == PTRACE_EVENT_SECCOMP)
        on_trap(thread);
    else if (event == PTRACE_EVENT_EXEC)
        on_exec(thread);
    else if (event && event != PTRACE_EVENT_STOP)
        on_birth(thread);
    else if (!event && !is_signal)
        start_time_finish(thread);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
        ptrace(PTRACE_LISTEN, thread->tid, 0, 0);
    else if (!g_slist_find(keeper.reapers, GINT_TO_POINTER(thread->tid)))
        ptrace(thread->forged ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, 0,
               is_signal ? signal : 0);
}

static void serve_stopped(void) {
    int status = 0;
    for (pid_t tid; (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        Thread *thread = thread_find(tid) ?: thread_add(tid);
        if (!WIFSTOPPED(status)) {
            if (tid == keeper.first)
                keeper.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            thread_remove(thread);
        } else if (thread->program) {
            on_stop(thread, status >> 16, WSTOPSIG(status));
        }
    }
    for (; keeper.reapers; keeper.reapers = g_slist_delete_link(keeper.reapers, keeper.reapers))
        ptrace(PTRACE_CONT, GPOINTER_TO_INT(keeper.reapers->data), 0, 0);
}

/* Ends the waits that are due, and says when the next is. */
static Micros wake_those_due(gboolean *woke) {
    Micros next = sockets_tend(), now = lab_now();
    for (GList *item = threads.head; item; item = item->next) {
        Thread *thread = item->data;
        if (wait_due(thread) <= now) {
            wait_interrupt(thread);
            thread->asleep_at = 0;
            n_int++;
            *woke = TRUE;
        }
        next = MIN(next, wait_due(thread));
        if (!thread_leads(thread))
            continue;
        if (thread->program->alarm_due <= now) {
            alarm_ring(thread->program);
            *woke = TRUE;
        }
        next = MIN(next, thread->program->alarm_due);
    }
    return next;
}

/* A parent that was killed as it forked never tells of its child, which would wait for ever. */
static gboolean end_orphans(void) {
    gboolean any = FALSE;
    for (GList *item = threads.head; item; item = item->next) {
        Thread *thread = item->data;
        if (!thread->program)
            any |= kill(thread->tid, SIGKILL) == 0;
    }
    return any;
}

static gboolean jump_to(Micros next) {
    n_scans++;
    Micros t0 = clock_machine_monotonic();
    gboolean idle = lab_is_idle();
    t_scan += clock_machine_monotonic() - t0;
    if (!idle || end_orphans())
        return FALSE;
    n_jumps++;
    Micros length = waits_shared_end(next) - lab_now();
    lab_gain(MAX(length, 0));
    return TRUE;
}

static int await_signal(const sigset_t *signals, Micros length) {
    length = CLAMP(length, 0, SECONDS(60));
    return sigtimedwait(
        signals, NULL, &(struct timespec){length / G_USEC_PER_SEC, length % G_USEC_PER_SEC * 1000});
}

static void keep_time(const sigset_t *signals) {
    Micros busy_since = clock_machine_monotonic();
    int signal = SIGCHLD;
    int tau = atoi(getenv("TAU") ?: "30");
    if (!getenv("NOBATCH"))
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    prctl(PR_SET_TIMERSLACK, 1);
    while (keeper.status < 0) {
        if (signal == SIGCHLD)
            serve_stopped();
        else if (signal > 0)
            keeper.asked_to_end = kill(keeper.first, signal) == 0;
        if (keeper.allowed && stray_text()) {
            keeper.allowed = FALSE;
            kill(keeper.first, SIGINT);
        }
        gboolean woke = FALSE;
        Micros next = wake_those_due(&woke), left = next - lab_now();
        gboolean may_jump = keeper.allowed && next != NEVER && left > LEAST_JUMP;
        if (may_jump && !woke && signal < 0 && jump_to(next)) {
            busy_since = clock_machine_monotonic();
            signal = 0;
            continue;
        }
        Micros patience = CLAMP((clock_machine_monotonic() - busy_since) / 8, tau, MOST_PATIENCE);
        if (keeper.status < 0)
            signal = await_signal(signals, may_jump ? MIN(left, patience) : left);
    }
}

/* The child waits until it is traced: with no tracer, the calls that the filter traps would fail.
 */
static gboolean start_first(const char *const *argv, const sigset_t *mask, GError **error) {
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || (keeper.first = fork()) < 0)
        return error_from_errno(error, "cannot fork");
    if (keeper.first == 0) {
        close(gate[1]);
        setpgid(0, 0);
        signal(SIGTTOU, SIG_IGN);
        sigprocmask(SIG_SETMASK, mask, NULL);
        if (read(gate[0], &(char){0}, 1) == 1 && filter_install())
            execv(argv[0], (char **)argv);
        _exit(STATUS_INCONCLUSIVE);
    }
    gboolean ok =
        (ptrace(PTRACE_SEIZE, keeper.first, 0, OPTIONS) == 0 && write(gate[1], "", 1) == 1) ||
        error_from_errno(error, "this machine does not let pglab trace its programs");
    close(gate[0]);
    close(gate[1]);
    if (ok)
        thread_adopt(thread_add(keeper.first), NULL);
    return ok;
}

static void end_the_rest(void) {
    for (GList *item = threads.head; item; item = item->next)
        kill(((Thread *)item->data)->tid, SIGKILL);
    int status = 0;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;)
        if (WIFSTOPPED(status))
            kill(tid, SIGKILL);
}

int timekeeper_run(const char *const *argv, GError **error) {
    if (!tracee_arch) {
        error_set(error, ERROR_UNSUPPORTED, "time can be skipped on x86-64 only");
        return -1;
    }
    filter_build((const Trap *const[]){wait_traps, start_time_traps, alarm_traps, socket_traps,
                                       own_traps, stray_traps, NULL});
    sigset_t signals, before;
    sigemptyset(&signals);
    for (const int *one = (const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0}; *one; one++)
        sigaddset(&signals, *one);
    sigprocmask(SIG_BLOCK, &signals, &before);
    core_claim();
    gboolean ok = start_first(argv, &before, error);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (ok)
        keep_time(&signals);
    if (getenv("STATS")) {
        struct rusage u, c;
        getrusage(RUSAGE_SELF, &u);
        getrusage(RUSAGE_CHILDREN, &c);
        g_printerr("stops %ld scans %ld (%ld ms) jumps %ld ints %ld hints %ld reads %ld R %ld D "
                   "%ld keeper cpu %ld ms, children %ld ms\n",
                   n_stops, n_scans, t_scan / 1000, n_jumps, n_int, n_hint, n_reads, n_R, n_D,
                   (u.ru_utime.tv_sec + u.ru_stime.tv_sec) * 1000 +
                       (u.ru_utime.tv_usec + u.ru_stime.tv_usec) / 1000,
                   (c.ru_utime.tv_sec + c.ru_stime.tv_sec) * 1000 +
                       (c.ru_utime.tv_usec + c.ru_stime.tv_usec) / 1000);
        for (int i = 0; i < 100; i++)
            if (n_trap[i])
                g_printerr("%d:%ld ", filter_trap(i)->number, n_trap[i]);
        g_printerr("\n");
    }
    end_the_rest();
    setrlimit(RLIMIT_NOFILE, &files);
    core_release();
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (ok && keeper.stray_told)
        ok = error_set(error, keeper.asked_to_end ? ERROR_INTERRUPTED : ERROR_UNSUPPORTED, "%s",
                       stray_text());
    return ok ? keeper.status : -1;
}

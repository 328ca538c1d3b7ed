#include "site/time/stops.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "site/time/sockets.h"
#include "site/time/start_times.h"
#include "site/time/waits.h"

enum {
    OPTIONS = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
              PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE
};

static GSList *reapers; /* threads that go on once all that has ended is handed on */

gboolean stops_trace(pid_t first) {
    if (ptrace(PTRACE_SEIZE, first, 0, OPTIONS) != 0)
        return FALSE;
    thread_adopt(thread_add(first), NULL);
    return TRUE;
}

/* A pidfd shows a child's end before we have handed that on, and GLib would then never reap it. */
static void on_reaping(Thread *thread, const Syscall *call G_GNUC_UNUSED,
                       const Trap *trap G_GNUC_UNUSED) {
    reapers = g_slist_prepend(reapers, GINT_TO_POINTER(thread->tid));
}

/* P_PIDFD, which the C library has only from 2.36. */
enum { BY_PIDFD = 3 };
const Trap stop_traps[] = {{SYS_waitid, {ARG_IS(0, BY_PIDFD)}, on_reaping, NULL}, {0}};

static void on_trap(Thread *thread) {
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof info, &info) <= 0)
        return;
    const Trap *trap = filter_trap(info.seccomp.ret_data);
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

/* Go's linker puts a note of its own, of type 4, into the file's first page. */
static gboolean is_in_go(pid_t tid) {
    static const char note[] = "\4\0\0\0Go\0";
    char page[4096];
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(fd, page, sizeof page);
    close(fd);
    return memmem(page, MAX(length, 0), note, sizeof note) != NULL;
}

static void on_exec(Thread *thread) {
    /* The thread that executes takes the id of the process. */
    Thread *former = thread_find(event_pid(thread));
    if (former && former != thread)
        thread_remove(former);
    thread->program->in_go = is_in_go(thread->tid);
    vdso_unref(thread->program->vdso);
    thread->program->vdso = vdso_install(thread->tid);
    if (!thread->program->vdso && tracee_get(thread->tid, &(Syscall){0}))
        stray_note(thread, "cannot be given that clock");
}

static void on_stop(Thread *thread, int event, int signal) {
    gboolean is_signal = !event && signal != (SIGTRAP | 0x80);
    if (is_signal || event == PTRACE_EVENT_STOP)
        wait_settle(thread);
    thread->wait.armed = thread->wait.interrupted = thread->wait.held = FALSE;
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
    else if (!thread->wait.held && !g_slist_find(reapers, GINT_TO_POINTER(thread->tid)))
        ptrace(thread->forged ? PTRACE_SYSCALL : PTRACE_CONT, thread->tid, 0,
               is_signal ? signal : 0);
}

int stops_serve(pid_t first) {
    int status = 0, its_end = -1;
    for (pid_t tid; (tid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        Thread *thread = thread_find(tid) ?: thread_add(tid);
        if (!WIFSTOPPED(status)) {
            if (tid == first)
                its_end = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            thread_remove(thread);
        } else if (thread->program) {
            on_stop(thread, status >> 16, WSTOPSIG(status));
        }
    }
    for (; reapers; reapers = g_slist_delete_link(reapers, reapers))
        ptrace(PTRACE_CONT, GPOINTER_TO_INT(reapers->data), 0, 0);
    return its_end;
}

gboolean stops_end_orphans(void) {
    gboolean any = FALSE;
    for (GList *item = threads.head; item; item = item->next) {
        Thread *thread = item->data;
        if (!thread->program)
            any |= kill(thread->tid, SIGKILL) == 0;
    }
    return any;
}

/* A shell may have left us children of its own, which are not waited for. */
void stops_end_all(void) {
    for (GList *item = threads.head; item; item = item->next)
        kill(((Thread *)item->data)->tid, SIGKILL);
    int status = 0;
    for (pid_t tid; threads.length && (tid = waitpid(-1, &status, __WALL)) > 0;) {
        Thread *thread = thread_find(tid) ?: thread_add(tid);
        if (WIFSTOPPED(status))
            kill(tid, SIGKILL);
        else
            thread_remove(thread);
    }
}

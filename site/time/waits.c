#include "site/time/waits.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "site/time/timeouts.h"

/* What the kernel makes of an interrupted call before a program sees it. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

/* Like the kernel, we let a timer be a little late so that it shares a wake-up with others. */
#define MOST_SLACK MILLIS(10)
enum { SLACK_PART = 20 };

/* Go's runtime wakes two or three times for each of its many timers. It works every wait out from
 * the clock anew, so lateness does not add up, and its waits can ride on the clients' jumps. */
#define GO_SLACK (CLOCK_BEAT / 3 + MILLIS(2))

/* A thread of Go that only sleeps for so long stays in its trap, which saves stopping it again. */
#define LONGEST_HELD MILLIS(1)

static Micros landed; /* where the last jump ended */

enum { NO_ARG = -1, RELATIVE = -1 };

struct WaitKind {
    TimeoutForm form;
    int timeout_arg;
    int left_arg; /* where the call writes the time that is left */
    int expired;  /* its result after a time-out */
    gboolean has_fd_sets;
};

static void begin_on(Thread *thread, const Syscall *call, const WaitKind *kind, clockid_t clock) {
    Micros time = 0;
    if (!timeout_read(thread->tid, kind->form, call->args[kind->timeout_arg], &time)) {
        stray_note(thread, "hides its time-outs");
        return;
    }
    Micros due = clock == RELATIVE         ? lab_now() + time
                 : clock == CLOCK_REALTIME ? time - clock_machine_wall() + clock_machine_monotonic()
                                           : time;
    /* Later by what rounding may have lost, or the program would find its time not yet up. */
    thread->wait = (TimedWait){kind, *call, due + 2, .armed = time > 0};
    Micros length = due - lab_now();
    thread->wait.slack = CLAMP(length / SLACK_PART, 0, MOST_SLACK);
    thread->wait.held = thread->program->in_go && call->number == SYS_nanosleep && time > 0 &&
                        length < LONGEST_HELD;
}

static void begin(Thread *thread, const Syscall *call, const Trap *trap) {
    begin_on(thread, call, trap->data, RELATIVE);
}

static void begin_futex_until(Thread *thread, const Syscall *call, const Trap *trap) {
    begin_on(thread, call, trap->data,
             call->args[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC);
}

static void begin_sleep(Thread *thread, const Syscall *call, const Trap *trap) {
    static const WaitKind until = {AS_TIMESPEC, 2, NO_ARG, 0, FALSE};
    clockid_t clock = (clockid_t)call->args[0];
    if (!(call->args[1] & TIMER_ABSTIME))
        begin(thread, call, trap);
    else if (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC)
        begin_on(thread, call, &until, clock);
    else
        stray_note(thread, "sleeps by a clock other than the wall clock and the monotonic one");
}

static gboolean continues(const TimedWait *wait, const Syscall *call) {
    return wait->kind &&
           (call->number == wait->call.number || call->number == SYS_restart_syscall) &&
           memcmp(call->args, wait->call.args, sizeof call->args) == 0;
}

static void resume(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    thread->wait.armed = continues(&thread->wait, call);
}

#define TEST_OF(form) ((form) == AS_MILLIS ? POSITIVE : NOT_NULL)
#define KIND(form, arg, ...) (&(const WaitKind){form, arg, __VA_ARGS__})
#define WAIT(name, form, arg, left_arg, expired, has_fd_sets) \
    {                                                         \
        SYS_##name, {{TEST_OF(form), arg, 0, 0}}, begin,      \
            KIND(form, arg, left_arg, expired, has_fd_sets)   \
    }
#define FUTEX(command, begin)                                                          \
    {                                                                                  \
        SYS_futex, {{MASKED, 1, FUTEX_CMD_MASK, command}, {NOT_NULL, 3, 0, 0}}, begin, \
            KIND(AS_TIMESPEC, 3, NO_ARG, -ETIMEDOUT, FALSE)                            \
    }

const Trap wait_traps[] = {
    FUTEX(FUTEX_WAIT, begin),
    FUTEX(FUTEX_WAIT_BITSET, begin_futex_until),
#ifdef SYS_poll
    WAIT(poll, AS_MILLIS, 2, NO_ARG, 0, FALSE),
    WAIT(epoll_wait, AS_MILLIS, 3, NO_ARG, 0, FALSE),
    WAIT(select, AS_TIMEVAL, 4, 4, 0, TRUE),
#endif
    WAIT(ppoll, AS_TIMESPEC, 2, 2, 0, FALSE),
    WAIT(pselect6, AS_TIMESPEC, 4, 4, 0, TRUE),
    WAIT(epoll_pwait, AS_MILLIS, 3, NO_ARG, 0, FALSE),
    WAIT(epoll_pwait2, AS_TIMESPEC, 3, NO_ARG, 0, FALSE),
    WAIT(nanosleep, AS_TIMESPEC, 0, 1, 0, FALSE),
    WAIT(rt_sigtimedwait, AS_TIMESPEC, 2, NO_ARG, -EAGAIN, FALSE),
    WAIT(semtimedop, AS_TIMESPEC, 3, NO_ARG, -EAGAIN, FALSE),
    {SYS_clock_nanosleep, .handle = begin_sleep, KIND(AS_TIMESPEC, 2, 3, 0, FALSE)},
    {SYS_restart_syscall, .handle = resume},
    {0},
};

Micros wait_due(const Thread *thread) {
    const TimedWait *wait = &thread->wait;
    if (!wait->armed || wait->interrupted)
        return NEVER;
    return wait->due + (thread->program->in_go && wait->due > landed ? GO_SLACK : 0);
}

static Micros shared_end(Micros first) {
    Micros limit = first + MOST_SLACK;
    for (GList *item = threads.head; item; item = item->next) {
        const Thread *thread = item->data;
        if (wait_due(thread) != NEVER)
            limit = MIN(limit, wait_due(thread) + thread->wait.slack);
    }
    for (GList *item = threads.head; item; item = item->next)
        if (wait_due(item->data) <= limit)
            first = MAX(first, wait_due(item->data));
    return first;
}

void waits_jump(Micros first) {
    lab_gain(micros_max(shared_end(first) - lab_now(), 0));
    landed = lab_now();
}

void wait_end(Thread *thread) {
    if (thread->wait.held) {
        thread->wait = (TimedWait){0};
        tracee_answer(thread->tid, 0);
        ptrace(PTRACE_CONT, thread->tid, 0, 0);
        return;
    }
    thread->wait.interrupted = TRUE;
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

static void empty_fd_sets(pid_t tid, const Syscall *call) {
    size_t size = ((size_t)(int)call->args[0] + 63) / 64 * sizeof(guint64);
    g_autofree char *zeroes = g_malloc0(size);
    for (int i = 1; size && i <= 3; i++)
        if (call->args[i])
            tracee_write(tid, call->args[i], zeroes, size);
}

static gboolean was_broken(const Syscall *call) {
    return call->number >= 0 &&
           (call->result == -EINTR ||
            (call->result <= -ERESTARTSYS && call->result >= -ERESTART_RESTARTBLOCK));
}

void wait_settle(Thread *thread) {
    const TimedWait *wait = &thread->wait;
    Syscall call;
    if (!wait->armed || !tracee_get(thread->tid, &call) || !was_broken(&call))
        return;
    if (!continues(wait, &call)) {
        /* It had moved on to a wait with no time-out, which is to go on as if we had not come. */
        if (wait->interrupted && call.result == -EINTR && call.number != SYS_rt_sigreturn) {
            call.result = -ERESTARTNOHAND;
            tracee_set(thread->tid, &call);
        }
        return;
    }
    const WaitKind *kind = wait->kind;
    Micros left = micros_max(wait->due - lab_now(), 0);
    if (kind->left_arg != NO_ARG && call.args[kind->left_arg])
        timeout_write(thread->tid, kind->form, call.args[kind->left_arg], left);
    if (left)
        return;
    if (kind->has_fd_sets)
        empty_fd_sets(thread->tid, &call);
    tracee_answer(thread->tid, kind->expired);
}

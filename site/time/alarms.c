#include "site/time/alarms.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "site/time/timeouts.h"

#define VALUE_OF(address) ((address) + offsetof(struct itimerval, it_value))

static Micros left(const Program *program) {
    return program->alarm_due == NEVER ? 0 : micros_max(program->alarm_due - lab_now(), 1);
}

static void set(Program *program, Micros delay, Micros period) {
    program->alarm_due = delay ? lab_now() + delay : NEVER;
    program->alarm_period = delay ? period : 0;
}

static gboolean tell(const Thread *thread, guint64 address) {
    return timeout_write(thread->tid, AS_TIMEVAL, address, thread->program->alarm_period) &&
           timeout_write(thread->tid, AS_TIMEVAL, VALUE_OF(address), left(thread->program));
}

static void on_getitimer(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    tracee_answer(thread->tid, tell(thread, call->args[1]) ? 0 : -EFAULT);
}

static void on_setitimer(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    guint64 wanted = call->args[1], old = call->args[2];
    Micros delay = 0, period = 0;
    gboolean ok = (!wanted || (timeout_read(thread->tid, AS_TIMEVAL, wanted, &period) &&
                               timeout_read(thread->tid, AS_TIMEVAL, VALUE_OF(wanted), &delay))) &&
                  (!old || tell(thread, old));
    if (ok)
        set(thread->program, delay, period);
    tracee_answer(thread->tid, ok ? 0 : -EFAULT);
}

G_GNUC_UNUSED static void on_alarm(Thread *thread, const Syscall *call,
                                   const Trap *trap G_GNUC_UNUSED) {
    tracee_answer(thread->tid, (left(thread->program) + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC);
    set(thread->program, (Micros)(guint32)call->args[0] * G_USEC_PER_SEC, 0);
}

const Trap alarm_traps[] = {
    {SYS_setitimer, {ARG_IS(0, ITIMER_REAL)}, on_setitimer, NULL},
    {SYS_getitimer, {ARG_IS(0, ITIMER_REAL)}, on_getitimer, NULL},
#ifdef SYS_alarm
    {SYS_alarm, .handle = on_alarm},
#endif
    {0},
};

void alarm_ring(Program *program) {
    kill(program->pid, SIGALRM);
    Micros period = program->alarm_period;
    /* Rings that were missed are not made up for, and the next keeps the beat. */
    set(program, period ? period - (lab_now() - program->alarm_due) % period : 0, period);
}

/* Every process and thread of the lab. All are traced from birth, so none can be missing. */
#pragma once

#include "site/time/tracee.h"
#include "site/time/vdso.h"

#define NEVER G_MAXINT64

typedef struct {
    pid_t pid;
    Vdso *vdso;
    gboolean in_go;
    Micros gained_at_birth;
    Micros alarm_due, alarm_period; /* its ITIMER_REAL */
    ino_t namespace;                /* of pids, and its pid there; 0 until they are needed */
    pid_t inner_pid;
    const char *strayed;
    clockid_t processor_clock;
    gint64 processor_time; /* as of this look of idle.c */
    guint64 look;
} Program;

typedef struct WaitKind WaitKind;

/* A thread's latest call with a time-out. The thread may have left it since. */
typedef struct {
    const WaitKind *kind;
    Syscall call;
    Micros due;
    Micros slack;         /* it may end this much later */
    gboolean held;        /* it has not been let out of its trap */
    gboolean armed;       /* it is to be ended then */
    gboolean interrupted; /* we have asked the thread to stop, for that */
} TimedWait;

typedef struct {
    pid_t tid;
    Program *program; /* NULL until its parent has told of it */
    TimedWait wait;
    int syscall_fd, stat_fd; /* idle.c's, or -1 */
    gint64 asleep_at;        /* its program's processor time when it was last seen asleep, or 0 */
    gboolean on_own_futex;   /* then, so that only its own process can wake it */
    char *forged;            /* start_times.c's, with the call that asked for it */
    Syscall opening;
    GList link;
} Thread;

/* Of Thread, in no fixed order. */
extern GQueue threads;

Thread *thread_find(pid_t tid);
Thread *thread_add(pid_t tid);
void thread_remove(Thread *thread);

/* Makes it a thread of `parent`, or the first of a process that `parent` has forked. */
void thread_adopt(Thread *thread, Program *parent);

static inline gboolean thread_leads(const Thread *thread) {
    return thread->program && thread->program->pid == thread->tid;
}

/* Notes that a program does not follow the lab's clock, and `how`, which is not copied. */
void stray_note(const Thread *thread, const char *how);

/* One that has ended by now, before any time was skipped, has done no harm. */
void strays_begin_to_count(void);

/* Of the first that counts, or NULL. */
const char *stray_text(void);

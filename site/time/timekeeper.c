#include "site/time/timekeeper.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/error.h"
#include "common/skip.h"
#include "site/time/alarms.h"
#include "site/time/core.h"
#include "site/time/idle.h"
#include "site/time/sockets.h"
#include "site/time/start_times.h"
#include "site/time/stops.h"
#include "site/time/strays.h"
#include "site/time/waits.h"

/* A shorter wait is over before the lab could be proved idle. */
#define LEAST_JUMP 50

/* How long to let a busy lab work before looking again. It grows while nothing happens. */
#define LEAST_PATIENCE 30
#define MOST_PATIENCE MILLIS(2)

static struct {
    pid_t first;
    int status;     /* the first's, or -1 while it runs */
    gboolean heard; /* the first has asked a question, so it is under way */
    gboolean allowed, stray_told, asked_to_end;
} keeper = {.status = -1};

static void on_question(Thread *thread, const Syscall *call, const Trap *trap G_GNUC_UNUSED) {
    keeper.heard = TRUE;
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

static const Trap question_traps[] = {{SYS_prctl, {ARG_IS(0, SKIP_PRCTL)}, on_question, NULL}, {0}};

/* Ends the waits that are due, and says when the next is. */
static Micros wake_those_due(gboolean *quiet) {
    Micros next = sockets_tend(), now = lab_now();
    for (GList *item = threads.head; item; item = item->next) {
        Thread *thread = item->data;
        if (wait_due(thread) <= now) {
            wait_end(thread);
            thread->asleep_at = 0;
            *quiet = FALSE;
        }
        next = MIN(next, wait_due(thread));
        if (!thread_leads(thread))
            continue;
        if (thread->program->alarm_due <= now) {
            alarm_ring(thread->program);
            *quiet = FALSE;
        }
        next = MIN(next, thread->program->alarm_due);
    }
    return next;
}

static gboolean jump_to(Micros next) {
    if (!lab_is_idle() || stops_end_orphans())
        return FALSE;
    waits_jump(next);
    return TRUE;
}

static int await_signal(const sigset_t *signals, Micros length) {
    length = CLAMP(length, 0, SECONDS(60));
    return sigtimedwait(
        signals, NULL, &(struct timespec){length / G_USEC_PER_SEC, length % G_USEC_PER_SEC * 1000});
}

static void take_signal(int signal) {
    if (signal == SIGCHLD)
        keeper.status = stops_serve(keeper.first);
    else if (signal > 0)
        keeper.asked_to_end = kill(keeper.first, signal) == 0;
    if (keeper.allowed && stray_text()) {
        keeper.allowed = FALSE;
        kill(keeper.first, SIGINT);
    }
}

static void keep_time(const sigset_t *signals) {
    Micros patience = LEAST_PATIENCE;
    gboolean quiet = FALSE; /* nothing has happened since we last slept */
    while (keeper.status < 0) {
        Micros next = wake_those_due(&quiet), left = next - lab_now();
        gboolean may_jump = keeper.allowed && next != NEVER && left > LEAST_JUMP;
        if (may_jump && quiet && jump_to(next)) {
            quiet = FALSE;
            continue;
        }
        patience = quiet ? MIN(patience * 3 / 2, MOST_PATIENCE) : LEAST_PATIENCE;
        int signal = await_signal(signals, may_jump ? MIN(left, patience) : left);
        take_signal(signal);
        quiet = signal < 0;
    }
}

/* The child waits for its tracer, without which the calls that the filter traps would fail. */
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
    gboolean ok = (stops_trace(keeper.first) && write(gate[1], "", 1) == 1) ||
                  error_from_errno(error, "this machine does not let pglab trace its programs");
    close(gate[0]);
    close(gate[1]);
    return ok;
}

int timekeeper_run(const char *const *argv, GError **error) {
    if (!tracee_arch) {
        error_set(error, ERROR_UNSUPPORTED, "time can be skipped on x86-64 only");
        return -1;
    }
    filter_build((const Trap *const[]){wait_traps, start_time_traps, alarm_traps, socket_traps,
                                       stop_traps, question_traps, stray_traps, NULL});
    sigset_t signals, before;
    sigemptyset(&signals);
    for (const int *one = (const int[]){SIGCHLD, SIGINT, SIGTERM, SIGHUP, 0}; *one; one++)
        sigaddset(&signals, *one);
    sigprocmask(SIG_BLOCK, &signals, &before);
    signal(SIGCHLD, SIG_DFL);
    core_claim();
    gboolean ok = start_first(argv, &before, error);
    /* Two for each thread of the lab. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    core_give_way();
    if (ok)
        keep_time(&signals);
    stops_end_all();
    core_release();
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (ok && (keeper.stray_told || !keeper.heard))
        ok = error_set(error, keeper.asked_to_end ? ERROR_INTERRUPTED : ERROR_UNSUPPORTED, "%s",
                       stray_text() ?: "this machine does not let pglab filter system calls");
    return ok ? keeper.status : -1;
}

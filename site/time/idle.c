#include "site/time/idle.h"

#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/procfs.h"

enum { MOST_LABS_ON_A_CORE = 64 };

static cpu_set_t usable;
static int claim = -1;

static sem_t hint_wanted;
static gint hint_owed;

/* An abstract name, so that labs of all users see it, and it ends with the process. */
static gboolean take_seat(int core, int seat) {
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "pglab-core-%d-%d", core, seat);
    return bind(claim, (struct sockaddr *)&name, sizeof name) == 0;
}

static int choose_core(void) {
    /* The kernel has put us on the one that it found least busy. */
    int here = sched_getcpu();
    for (int seat = 0; seat < MOST_LABS_ON_A_CORE; seat++) {
        for (int i = 0; i < CPU_SETSIZE; i++) {
            int core = (here + i) % CPU_SETSIZE;
            if (CPU_ISSET(core, &usable) && take_seat(core, seat))
                return core;
        }
    }
    return here;
}

void idle_claim_core(void) {
    sched_getaffinity(0, sizeof usable, &usable);
    claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    int core = choose_core();
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

void idle_release_core(void) {
    sched_setaffinity(0, sizeof usable, &usable);
    close(claim);
}

static long switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw + usage.ru_nvcsw;
}

int yields = 2;
static gpointer give_hints(gpointer unused G_GNUC_UNUSED) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    while (sem_wait(&hint_wanted) == 0) {
        /* The scheduler lets even this thread run now and then, while others could. */
        for (long before = -1; before != switches();) {
            before = switches();
            for (int i = 0; i < yields; i++)
                sched_yield();
        }
        g_atomic_int_set(&hint_owed, FALSE);
        kill(getpid(), IDLE_SIGNAL);
    }
    return NULL;
}

void idle_ask_hint(void) {
    static GThread *thread;
    if (!thread) {
        if (getenv("Y"))
            yields = atoi(getenv("Y"));
        sem_init(&hint_wanted, 0, 0);
        thread = g_thread_new("idle", give_hints, NULL);
    }
    if (g_atomic_int_compare_and_exchange(&hint_owed, FALSE, TRUE))
        sem_post(&hint_wanted);
}

long n_reads, n_R, n_D;
static gboolean is_busy(const Thread *thread) {
    char stat[64];
    n_reads++;
    ssize_t length = pread(thread->stat_fd, stat, sizeof stat - 1, 0);
    stat[MAX(length, 0)] = '\0';
    const char *state = procfs_stat_field(stat, STAT_STATE);
    n_R += state && *state == 'R';
    n_D += state && *state == 'D';
    return !state || *state == 'R' || *state == 'D';
}

gboolean idle_is_certain(void) {
    long before = switches();
    for (GList *item = threads.head; item; item = item->next) {
        if (is_busy(item->data)) {
            /* It is the likeliest to be busy the next time. */
            g_queue_unlink(&threads, item);
            g_queue_push_head_link(&threads, item);
            return FALSE;
        }
    }
    siginfo_t stopped = {0};
    waitid(P_ALL, 0, &stopped, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    return !stopped.si_pid && switches() == before;
}

#include "site/time/core.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <glib.h>

enum { MOST_LABS_ON_A_CORE = 64 };

static cpu_set_t usable;
static int claim = -1;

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

void core_claim(void) {
    sched_getaffinity(0, sizeof usable, &usable);
    claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    int core = choose_core();
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void change_policy(int from, int to) {
    if (sched_getscheduler(0) == from)
        sched_setscheduler(0, to, &(struct sched_param){0});
}

void core_give_way(void) {
    change_policy(SCHED_OTHER, SCHED_BATCH);
    prctl(PR_SET_TIMERSLACK, 1);
}

void core_release(void) {
    change_policy(SCHED_BATCH, SCHED_OTHER);
    prctl(PR_SET_TIMERSLACK, 0);
    sched_setaffinity(0, sizeof usable, &usable);
    close(claim);
}

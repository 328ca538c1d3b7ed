#include "site/time/strays.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "site/time/timeouts.h"

enum { GET_AUXV = 0x41555856 }; /* PR_GET_AUXV, which older headers lack */

static void on_use(Thread *thread, const Syscall *call G_GNUC_UNUSED, const Trap *trap) {
    stray_note(thread, trap->data);
}

/* A time-out of zero is none. */
static void on_socket_timeout(Thread *thread, const Syscall *call, const Trap *trap) {
    Micros timeout = 0;
    if (!timeout_read(thread->tid, AS_TIMEVAL, call->args[3], &timeout) || timeout)
        stray_note(thread, trap->data);
}

#define USES(name, ...) \
    { SYS_##name, {__VA_ARGS__}, on_use, "calls " #name }
#define ALWAYS \
    { ANY, 0, 0, 0 }
#define TIMED(arg) \
    { NOT_NULL, arg, 0, 0 }
#define SOCKET_TIMEOUT(option)                                                         \
    {                                                                                  \
        SYS_setsockopt, {ARG_IS(1, SOL_SOCKET), ARG_IS(2, option)}, on_socket_timeout, \
            "sets " #option                                                            \
    }
#define FUTEX(command) \
    { SYS_futex, {{MASKED, 1, FUTEX_CMD_MASK, command}, TIMED(3)}, on_use, "waits by " #command }

/* The clocks 0, 1 and 4 to 7. The others count processor time. */
#define ON_A_CLOCK(name) USES(name, {MASKED, 0, ~1U, 0}), USES(name, {MASKED, 0, ~3U, 4})

const Trap stray_traps[] = {
    ON_A_CLOCK(clock_gettime),
    USES(gettimeofday, ALWAYS),
#ifdef SYS_time
    USES(time, ALWAYS),
#endif
    {SYS_prctl, {ARG_IS(0, GET_AUXV)}, on_use, FINDS_THE_KERNELS_VDSO},
    ON_A_CLOCK(timer_create),
    USES(timerfd_settime, ALWAYS),
    USES(io_uring_enter, ALWAYS),
    USES(io_getevents, ALWAYS),
    USES(io_pgetevents, ALWAYS),
    USES(recvmmsg, TIMED(4)),
    USES(mq_timedsend, TIMED(4)),
    USES(mq_timedreceive, TIMED(4)),
    USES(futex_waitv, TIMED(3)),
    FUTEX(FUTEX_LOCK_PI),
    FUTEX(FUTEX_WAIT_REQUEUE_PI),
    FUTEX(FUTEX_LOCK_PI2),
    SOCKET_TIMEOUT(SO_RCVTIMEO),
    SOCKET_TIMEOUT(SO_SNDTIMEO),
    {0},
};

/* Lengths of time as system calls take them. */
#pragma once

#include "site/time/tracee.h"

#include "common/clock.h"

typedef enum { AS_MILLIS, AS_TIMESPEC, AS_TIMEVAL } TimeoutForm;

/* `arg` is the milliseconds, or the address of the struct. */
static inline gboolean timeout_read(pid_t tid, TimeoutForm form, guint64 arg, Micros *time) {
    const gint64 longest = G_MAXINT64 / G_USEC_PER_SEC / 4;
    gint64 parts[2] = {0, (gint64)(int)arg * 1000};
    if (form != AS_MILLIS && !tracee_read(tid, arg, parts, sizeof parts))
        return FALSE;
    Micros fraction = CLAMP(parts[1], 0, longest);
    *time = CLAMP(parts[0], 0, longest) * G_USEC_PER_SEC +
            (form == AS_TIMESPEC ? (fraction + 999) / 1000 : fraction);
    return TRUE;
}

static inline gboolean timeout_write(pid_t tid, TimeoutForm form, guint64 address, Micros time) {
    gint64 parts[2] = {time / G_USEC_PER_SEC,
                       time % G_USEC_PER_SEC * (form == AS_TIMESPEC ? 1000 : 1)};
    return tracee_write(tid, address, parts, sizeof parts);
}

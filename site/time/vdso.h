/* The lab's clock: the machine's, plus the time gained. Programs read it through a vDSO of ours,
 * so it makes no difference whether they use the C library, as Go's and static ones do not. */
#pragma once

#include <sys/types.h>

#include "common/clock.h"

/* One program's copy, which the processes that it forks share. */
typedef struct Vdso Vdso;

/* Gives a program that has just been executed the lab's clock; NULL if that fails. */
Vdso *vdso_install(pid_t tid);
Vdso *vdso_ref(Vdso *vdso);
void vdso_unref(Vdso *vdso);

/* The lab's monotonic clock, and how far it is ahead of the machine's. */
Micros lab_now(void);
Micros lab_gained(void);
void lab_gain(Micros length);

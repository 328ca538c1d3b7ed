/* The ways to tell or await a time that the timekeeper does not move. A program that takes one
 * does not follow the lab's clock. */
#pragma once

#include "site/time/filter.h"

/* How a program strays that asks the kernel, not its own stack, where the vDSO is. */
#define FINDS_THE_KERNELS_VDSO "looks up the kernel's own vDSO"

extern const Trap stray_traps[];

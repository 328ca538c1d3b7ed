/* The ways to tell or await a time that the timekeeper does not move. A program that takes one
 * does not follow the lab's clock. */
#pragma once

#include "site/time/filter.h"

extern const Trap stray_traps[];

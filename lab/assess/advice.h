/* Which of the stack's changes are tried, on which cases, and which of them are recommended. */
#pragma once

#include "lab/run/spec.h"
#include "report/assessment.h"

/* Once the cluster has been run as it was given: adds each change that might help, with cells on
 * the cases that it might help. */
void advice_try_each(Assessment *assessment, const RunSpec *spec);

/* Once those have run: recommends what was seen to help, and adds cells for all of that together,
 * on every case. */
void advice_try_together(Assessment *assessment, const RunSpec *spec);

/* The live line: what the run waits for, who acks, and each instance's role. */
#pragma once

#include "lab/run/run.h"

void live_draw(const Run *run);

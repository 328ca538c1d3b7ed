/* A register does not show the order of its writes, but a model that respects the order of
 * processes or of the clock implies some of it. */
#pragma once

#include "checker/txn/analysis.h"

/* By committed write: the committed write of its key that follows it in `order` and ended first. */
Id *overwrites_find(const Analysis *analysis, Order order);

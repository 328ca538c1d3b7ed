/* What CloudNativePG has beyond its description: the user's manifests whole, with their catalog,
 * Pooler and archive, and its remedies. */
#pragma once

#include "stacks/stack.h"

void cnpg_extend(Stack *stack);

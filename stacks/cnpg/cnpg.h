/* What CloudNativePG has beyond its description: the user's manifests whole, with their catalog,
 * Pooler and archive, and its remedies. */
#pragma once

#include "stacks/cnpg/files.h"

void cnpg_extend(Stack *stack);

/* Of a planned deployment. */
const CnpgFiles *cnpg_files_of(const Deployment *deployment);

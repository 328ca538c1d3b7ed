/* A Pooler in front of the lab's Cluster. */
#pragma once

#include "stacks/cnpg/files.h"

#define CNPG_POOLER "pglab-pooler"

/* Its pods spread over the database nodes. */
gboolean cnpg_pooler_create(Deployment *deployment, const CnpgFiles *files, const char *cluster,
                            GError **error);

/* Whether all of its pods are ready; also if there is no Pooler. */
gboolean cnpg_pooler_ready(const Deployment *deployment, const CnpgFiles *files, GError **why_not);

/* Records its spec, and the nodes of its pods. */
void cnpg_pooler_describe(const Deployment *deployment, const CnpgFiles *files, json_t *settings);

/* From the user's manifests, or a shipped one, to what the lab deploys. */
#pragma once

#include "stacks/stack.h"

#define CNPG_GROUP "postgresql.cnpg.io/"

typedef struct {
    const Yaml *cluster, *pooler, *catalog; /* the user's objects; the last two may be NULL */
    json_t *spec, *annotations;             /* of the lab's Cluster */
    json_t *left_out;                       /* the fields of the user's spec that it lacks */
    json_t *pooler_spec;                    /* NULL if clients connect directly */
    int major;                              /* that the user's Cluster names; or 0 */
    const char *catalog_image;              /* if the image is to come from a catalog */
    gboolean archives;
} CnpgFiles;

/* Also adds the nodes, and notes the deployment's differences and kept files. */
gboolean cnpg_files_read(Deployment *deployment, CnpgFiles *files, GError **error);
void cnpg_files_clear(CnpgFiles *files);

/* The major with which an image's tag begins, as the operator reads it; or 0. */
int cnpg_image_major(const char *image);

/* The last step of cnpg_files_read. No value that the lab leaves out is shown or kept. */
void cnpg_note_differences(Deployment *deployment, const CnpgFiles *files);

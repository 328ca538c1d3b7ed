/* Folders of stopped servers, carried out of a node of the local site. */
#pragma once

#include "site/site.h"

/* Writes a tar file of the node's folder to each of the `count` descriptors. */
gboolean folder_pack(Node *node, const char *folder, const int *into, guint count, GError **error);

/* Makes the folder from a tar file that the node can see. */
gboolean folder_unpack(Node *node, const char *tar, const char *folder, GError **error);

/* To the same place on each of the other nodes. */
gboolean folder_copy(Node *from, const char *folder, const GPtrArray *to, GError **error);

/* What the lab leaves out of a patroni.yml, or changes, and whether that can matter. */
#pragma once

#include "stacks/patroni/store.h"

/* Adds a difference, unless another member has told of its key. Returns whether it did. */
gboolean patroni_note_once(Deployment *deployment, Difference difference);

/* The same for a dotted key that the files set, and the lab does not. Its value is never shown. */
gboolean patroni_note_left_out(Deployment *deployment, const char *key);

/* How many members the files list for their control store; 0 if one address stands for any number.
 */
int patroni_listed_members(const PatroniConfig *config);

/* Compares the files' control store with the lab's own, or with its Kubernetes API. */
void patroni_note_store(Deployment *deployment, const Store *store, int members);
void patroni_note_kubernetes(Deployment *deployment, gboolean endpoints);

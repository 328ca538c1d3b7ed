/* What the lab leaves out of a patroni.yml, or changes, and whether that can matter. */
#pragma once

#include "stacks/patroni/config.h"

/* The file sets this dotted key, and the lab does not. Its value is never shown. */
void patroni_note_left_out(Deployment *deployment, const char *key);

/* A section at the top of a patroni.yml, other than those that the lab reads. Returns whether it is
 * one to tell the user of before the run. */
gboolean patroni_note_section(Deployment *deployment, const char *key, const Yaml *section);

/* Compares the file's control store with the lab's etcd, or with its Kubernetes API. */
void patroni_note_etcd(Deployment *deployment, int members);
void patroni_note_kubernetes(Deployment *deployment, gboolean endpoints);

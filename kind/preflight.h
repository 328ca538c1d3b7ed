/* Whether this machine can hold a kind cluster, found out before minutes are spent on one. */
#pragma once

#include "common/json.h"

/* A number is 0, and a text NULL, where it is not known. */
typedef struct {
    gint64 inotify_instances, inotify_watches;
    gint64 free_mib;
    const char *kernel;       /* this machine's release */
    const json_t *docker;     /* what `docker info` says */
    const char *kind_version; /* what `kind version` prints */
} KindHost;

/* Fails with all that the host lacks for a cluster of so many workers, and the remedies. */
gboolean kind_host_suffices(const KindHost *host, int workers, GError **error);

/* The same for this machine. */
gboolean kind_preflight(int workers, GError **error);

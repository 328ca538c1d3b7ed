/* Showing an unprivileged user a folder that lies in root's home. All of it is for a process that
 * has a mount namespace of its own. */
#pragma once

#include <glib.h>

gboolean mounts_tmpfs(const char *path, const char *options, GError **error);

/* The first folder above this one that others may not pass through, or NULL. */
char *mounts_barrier(const char *folder);

/* Puts an empty folder in the place of that one. */
gboolean mounts_open_the_way(const char *folder, GError **error);

/* Brings a folder back to its own path, since scripts and libraries name it by that. `fd` was
 * opened on it in this namespace. */
gboolean mounts_put_back(const char *folder, int fd, GError **error);

/* Whole files, folders, the user's cache, and the files that are shipped inside the binary. */
#pragma once

#include <glib.h>

/* The bytes of a file or pipe, refused past `limit`. */
GBytes *file_read(const char *path, size_t limit, GError **error);

/* As file_read, as a string without a byte-order mark. A NUL byte is refused. */
char *file_read_text(const char *path, size_t limit, GError **error);

/* Replaces the file in one step. A `length` of -1 means a string. */
gboolean file_write(const char *path, const char *contents, gssize length, GError **error);

/* Makes the folder and its parents. */
gboolean file_make_dir(const char *path, GError **error);

/* As file_make_dir, and gives its real path. For root it is refused if another user could swap it
 * or what is in it. A sticky folder, such as /tmp, is safe for a caller that only makes new names.
 */
char *file_make_trusted_dir(const char *path, gboolean may_be_sticky, GError **error);

/* Removes a file or a tree, following no links. */
void file_remove_tree(const char *path);

/* The sorted names in a folder; empty if there is none. */
char **file_list(const char *path);

/* `name` in pglab's cache ($PGLAB_CACHE, or pglab/ in the user's cache folder). The cache is made
 * if need be, as a trusted folder. */
char *file_cache_path(const char *name, GError **error);

/* Holds the cache's lock of this name until the descriptor is closed, running the loop while it
 * waits. Returns -1 on failure. */
int file_cache_lock(const char *name, GError **error);

/* As file_cache_lock, for a lock that `places` can hold at once. */
int file_cache_lock_one_of(const char *name, int places, GError **error);

/* A shipped file by its path in the source tree, NUL-ended; NULL if there is none. */
GBytes *shipped_read(const char *path);

/* The sorted names in a shipped folder that end in `suffix`, without it. Folders end in "/". */
char **shipped_list(const char *folder, const char *suffix);

/* Copies a shipped folder's tree into `destination`. */
gboolean shipped_extract(const char *folder, const char *destination, GError **error);

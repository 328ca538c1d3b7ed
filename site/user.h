/* The unprivileged user that runs a node's programs. */
#pragma once

#include <glib.h>

/* Makes an ordinary user the root of a new user namespace. */
gboolean user_become_root(GError **error);

/* Whether this process is root only in a user namespace that holds no other user. */
gboolean user_is_alone(void);

/* A ProcessSpec's in_child: from a node's root to its unprivileged user. */
void user_drop(gpointer alone);

/* Gives a path to that user. */
void user_own(const char *path);

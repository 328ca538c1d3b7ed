/* What a target says of itself, and whether it keeps a session's state. */
#pragma once

#include "suite/target.h"

typedef struct {
    char *version; /* as it is shown: "15.18 (Debian 15.18-0+deb12u1)" */
    char *release; /* "15.18" or "19beta2" */
    int version_num, major;
    char *user, *database;
    gboolean superuser, read_only, session_checked;
    int free_connections, max_prepared;
    char *odd_settings;  /* those that bear on test output and are not at their defaults; or NULL */
    char *session_fault; /* how it failed to keep session state; or NULL */
} ServerInfo;

/* Fails only if it cannot connect. What the server will not tell is left at zero. */
ServerInfo *server_inspect(const Target *target, GError **error);
void server_info_free(ServerInfo *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServerInfo, server_info_free)

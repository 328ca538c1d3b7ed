/* A keeper's hands on its own PostgreSQL. The server outlives the keeper. */
#pragma once

#include "common/pq.h"
#include "stacks/planted/manager.h"

typedef enum { SERVER_DOWN, SERVER_SILENT, SERVER_STANDBY, SERVER_PRIMARY } ServerRole;

typedef struct {
    const Manager *manager;
    Pq *pq;
    char *configured; /* what the server was last given to read */

    /* As of the last server_look. */
    ServerRole role;
    gboolean detached; /* it receives no WAL, and will not try to */
    gint64 position;
} PlantedServer;

typedef struct {
    int upstream; /* or NOBODY */
    gboolean writable;
    gboolean asynchronous; /* whatever the cluster says */
    gint64 term;           /* shown as planted.term, by which the lab routes clients */
} ServerSettings;

void server_look(PlantedServer *server);
gboolean server_sql(PlantedServer *server, const char *sql, GError **error);

/* Whether its data folder is a standby's, running or not. */
gboolean server_is_standby(const PlantedServer *server);
gboolean server_make_standby(const PlantedServer *server, GError **error);

/* Does nothing if these are the settings that it has. */
gboolean server_configure(PlantedServer *server, const ServerSettings *settings, GError **error);

/* Signals the postmaster, and gives whether there is one. */
gboolean server_signal(const PlantedServer *server, int signal);

/* Returns once there is a postmaster, which may not answer yet. */
gboolean server_start(PlantedServer *server, GError **error);
gboolean server_stop(PlantedServer *server, GError **error);
gboolean server_promote(PlantedServer *server, GError **error);

/* Takes a stopped server back to where `primary` parted from it. Its settings are lost. */
gboolean server_rewind(PlantedServer *server, int primary, GError **error);

/* Asks one instance what it is, twice a second, and reports each change. */
#pragma once

#include "common/json.h"

typedef struct Watch Watch;

/* Gets `role`, and unless that is "down" also `server`, `timeline` and `sync_names`. Borrowed. */
typedef void (*WatchChanged)(json_t *state);

/* `conninfo` says where the instance is at present, or gives NULL. */
Watch *watch_start(const char *(*conninfo)(void), const char *identity_sql, WatchChanged changed);

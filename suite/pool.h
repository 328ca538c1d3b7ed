/* The server's connections behind a pooler in transaction mode, which outlive our sessions. */
#pragma once

#include "suite/target.h"

/* Runs `sql` on one idle connection after another, until it gives a row. Returns whether it did. */
gboolean pool_find(const Target *target, const char *sql);

/* Takes the session's state off every idle connection, whoever left it there. */
void pool_reset(const Target *target);

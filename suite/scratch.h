/* A throw-away PostgreSQL on 127.0.0.1. It and its files go when pglab does, even by SIGKILL. */
#pragma once

#include "common/postgres.h"
#include "suite/target.h"

typedef struct {
    const Postgres *postgres;
    const char *const *settings; /* "name=value", put in postgresql.conf */
    const char *const *initdb;   /* options after --no-locale -E UTF8, which they may override */
    gboolean tls;                /* with a self-signed certificate */
} ScratchSpec;

typedef struct Scratch Scratch;

/* It has fsync off, no Unix socket, and a superuser "postgres" with a random SCRAM password. */
Scratch *scratch_start(const ScratchSpec *spec, GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* The superuser, in the database "postgres". */
const Target *scratch_target(const Scratch *scratch);

/* Stops it cleanly and starts it on the same port. */
gboolean scratch_restart(Scratch *scratch, GError **error);

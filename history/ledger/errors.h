/* What clients were told when they failed: each different error once, under a small number. */
#pragma once

#include "history/scan.h"

typedef struct {
    char *sqlstate; /* NULL if the server gave none */
    char *message;  /* its first line, without the server's address */
} ClientError;

typedef struct {
    GArray *list;      /* ClientError */
    GHashTable *known; /* a number by the error as recorded, and by the error as listed */
    GString *key;
} Errors;

Errors errors_new(void);
void errors_clear(Errors *errors);

/* Takes both as JSON spells them. Past 1,000 different errors, the rest count as one. */
guint16 errors_add(Errors *errors, ScanText sqlstate, ScanText message);

static inline const ClientError *errors_at(const Errors *errors, guint16 number) {
    return &g_array_index(errors->list, ClientError, number);
}

/* Whether all of max_connections were taken. In a lab, only its own clients can have done that. */
gboolean error_is_crowding(const char *message);

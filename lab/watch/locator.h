/* A URL whose host names are looked up again and again, off the main loop. So a name that moves is
 * followed, and a name server that is slow stops no client: libpq's own look-up would block all. */
#pragma once

#include "suite/target.h"

typedef struct Locator Locator;

/* It starts looking once the loop turns. */
Locator *locator_new(const Target *target);
void locator_free(Locator *locator);

/* With the addresses of the latest look-ups; it lasts until the loop turns. If there are none:
 * NULL, and the reason unless `why_not` is NULL. */
const char *locator_conninfo(const Locator *locator, const char **why_not);

/* Waits for the first look-ups, if need be. */
Pq *locator_open(const Locator *locator, Micros timeout, GError **error);

/* For people; it has no password. */
const char *locator_label(const Locator *locator);

/* Reaching a server without libpq in the way, and answering its demands for a password. */
#pragma once

#include <libpq-fe.h>

#include "oracle/wire/channel.h"

typedef struct Endpoint Endpoint;

/* Whatever libpq made of a URL, a service file and a password file: the address, the role, the
 * password, and the certificates. Later connections must meet the certificate that libpq accepted.
 */
Endpoint *endpoint_like(PGconn *conn);
void endpoint_free(Endpoint *endpoint);

const char *endpoint_password(const Endpoint *endpoint);

/* A connection on which an opening packet is next. */
Channel *endpoint_dial(const Endpoint *endpoint, Micros deadline, GError **error);

/* The Startup message with this role and `database`, whatever `startup` names. */
json_t *endpoint_startup(const Endpoint *endpoint, const json_t *startup, const char *database);

/* Reads the first message after a Startup that is no part of authentication. */
gboolean endpoint_login(Endpoint *endpoint, Channel *channel, Message *next, Micros deadline,
                        GError **error);

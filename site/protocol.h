/* What passes between the runner and an agent: lines, each beginning with one of these letters. */
#pragma once

#include "common/json.h"
#include "site/wire.h"

enum {
    LINE_CALL = 'C',   /* {"id", "op", "args"} */
    LINE_REPLY = 'R',  /* {"id", "result"} or {"id", "error", "kind"} */
    LINE_APPEND = 'F', /* a file's name, a tab, and a line for it */
    LINE_TUNNEL = 'T', /* a connection's number, a space, and base64; nothing ends it */
};

/* Takes `message`. */
void protocol_send(Wire *wire, char kind, json_t *message);

/* The connections that are carried inside one stream; both ends work alike. */
typedef struct Tunnels Tunnels;
Tunnels *tunnels_new(Wire *stream);
void tunnels_free(Tunnels *tunnels);

/* Takes the socket. */
void tunnels_add(Tunnels *tunnels, int id, int socket);
void tunnels_receive(Tunnels *tunnels, char *line);

/* A copy, for a wire, of the descriptor behind a GIO pipe or socket. */
int protocol_dup(gpointer pipe_or_socket);

/* A proxy on loopback that writes a trace of its clients. They authenticate with the server itself,
 * through the proxy, and nothing of that is written. */
#pragma once

#include <stdio.h>

#include "oracle/wire/login.h"

typedef struct Proxy Proxy;

/* A `port` of 0 takes any that is free. `password`, if not NULL, is also kept out of the trace. */
Proxy *proxy_new(const Endpoint *server, const char *password, int port, FILE *trace,
                 GError **error);
void proxy_free(Proxy *proxy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Proxy, proxy_free)

int proxy_port(const Proxy *proxy);

/* Serves until proxy_stop is called from the loop, or until Ctrl-C. Returns how many connections
 * were recorded. */
int proxy_serve(Proxy *proxy, Micros timeout);
void proxy_stop(Proxy *proxy);

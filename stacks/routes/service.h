/* The read-write address of the `service` route, which a pooler can stand in front of. */
#pragma once

#include "stacks/route.h"

#define SERVICE_ADDRESS "10.77.0.100"

extern const Route route_service;

char *service_start_route(Deployment *deployment, Node *node, const Claims *claims, GError **error);
Call *service_follow(Deployment *deployment, Node *node, const char *address);

/* As service_follow, with `more` input for iptables-restore. */
Call *service_move(Deployment *deployment, Node *node, const char *address, const char *more);

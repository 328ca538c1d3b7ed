/* The read-write address of the `service` route, which a pooler can stand in front of. */
#pragma once

#include "stacks/route.h"

#define SERVICE_ADDRESS "10.77.0.100"

extern const Route route_service;

Call *service_follow(Deployment *deployment, Node *node, const char *address);

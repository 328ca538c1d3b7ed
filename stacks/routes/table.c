/* Every route. */
#include "stacks/routes/service.h"

extern const Route route_multihost, route_haproxy, route_pgbouncer;

const Route *const route_table[] = {&route_service, &route_multihost, &route_haproxy,
                                    &route_pgbouncer, NULL};

/* Every route. */
#include "stacks/routes/service.h"

extern const Route route_multihost, route_haproxy, route_pgbouncer, route_haproxy_pgbouncer,
    route_vip;

const Route *const route_table[] = {&route_service,
                                    &route_multihost,
                                    &route_haproxy,
                                    &route_pgbouncer,
                                    &route_haproxy_pgbouncer,
                                    &route_vip,
                                    NULL};

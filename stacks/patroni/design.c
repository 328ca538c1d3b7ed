/* The outages that Patroni's documentation describes as its design, and the lines of its log that
 * show a fault in its own code. */
#include "common/array.h"
#include "stacks/patroni/config.h"

#define PAUSED "pause the stack|PAUSE: "

static const DesignRule always[] = {
    {INCIDENT_NO_FAILOVER, 0, PAUSED, "a paused Patroni does not fail over"},
    {INCIDENT_NO_FAILOVER, GIVEN_STILL_NAMED | GIVEN_PRIMARY_HARMED, NULL,
     "a leader keeps its lock while its Patroni runs, unless PostgreSQL stays down for "
     "primary_start_timeout"},
    {INCIDENT_NO_FAILOVER, 0, "continue to run as a leader because failsafe",
     "in failsafe mode, standbys that hear from the leader hold no election"},
    {INCIDENT_NO_FAILOVER, 0, "exceeds maximum replication lag",
     "a standby that lags by more than maximum_lag_on_failover may not lead"},
    {INCIDENT_NO_FAILOVER, 0, "not allowed to promote", "a standby tagged nofailover may not lead"},
    {INCIDENT_NEEDLESS_DEMOTION, GIVEN_NO_STORE | GIVEN_NO_PEER, NULL,
     "a leader that cannot renew its lock steps down unless every member answers it"},
    {INCIDENT_REFUSED_OPERATION, 0, "tags\\.(nofailover|nosync)|" PAUSED,
     "tags and a pause limit what may be asked"},
    {INCIDENT_REFUSED_OPERATION, 0, "I am the leader, can not reinitialize",
     "only a standby can be cloned anew"},
};

void patroni_declare_design(Deployment *deployment, const json_t *live) {
    GArray *design = deployment->design =
        arena_array(deployment_arena(deployment), sizeof(DesignRule));
    g_array_append_vals(design, always, G_N_ELEMENTS(always));
    ARRAY_ADD(DesignRule, design, INCIDENT_NEEDLESS_DEMOTION, GIVEN_NO_STORE,
              json_is_true(json_at(live, "failsafe_mode")) ? "failsafe_mode to (false|off|its)"
                                                           : NULL,
              "without failsafe_mode, a leader that cannot renew its lock steps down");
    if (json_is_true(json_at(live, "failsafe_mode")))
        ARRAY_ADD(DesignRule, design, INCIDENT_NO_FAILOVER, GIVEN_BRIEF_OUTAGE,
                  "/failsafe: Accepted",
                  "in failsafe mode, a standby that the leader has called counts it as alive for "
                  "another ttl");
    if (!patroni_is_quorum(live))
        ARRAY_ADD(DesignRule, design, INCIDENT_REFUSED_OPERATION, 0,
                  "does not match with sync_standby",
                  "in synchronous mode, a switchover goes only to a synchronous standby");
    if (!json_is_true(json_at(live, "postgresql.use_pg_rewind")) &&
        !json_is_true(json_at(live, "postgresql.remove_data_directory_on_diverged_timelines")))
        ARRAY_ADD(DesignRule, design, INCIDENT_NEVER_REJOINED, GIVEN_FORMER_PRIMARY, NULL,
                  "without use_pg_rewind, a former primary that has diverged stays out");
    /* It also prints a traceback for each connection that fails, and handles those. */
    deployment->crash_words = "Unexpected exception|\\b(Assertion|Attribute|Index|Key|Name|Type|"
                              "UnboundLocal|ZeroDivision)Error: ";
}

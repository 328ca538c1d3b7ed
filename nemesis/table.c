/* Every kind of fault, and the agent's operations that they share. */
#include "nemesis/agent/ops.h"
#include "nemesis/agent/watchdog.h"
#include "nemesis/fault.h"
#include "nemesis/nemesis.h"

/* A row is the NAME of a `const FaultKind fault_NAME` in faults/. */
// clang-format off
#define FAULTS(ROW) \
    ROW(partition) \
    ROW(link) \
    ROW(pause) \
    ROW(kill) \
    ROW(stop) \
    ROW(clock) \
    ROW(disk_full) \
    ROW(disk_hang) \
    ROW(disk_slow) \
    ROW(disk_error) \
    ROW(power_loss) \
    ROW(cordon) \
    ROW(switchover) \
    ROW(restart) \
    ROW(upgrade) \
    ROW(failover) \
    ROW(configure) \
    ROW(automation) \
    ROW(synchronous) \
    ROW(recreate) \
    ROW(delete_pod) \
    ROW(kill_pod) \
    ROW(evict) \
    ROW(drain) \
    ROW(rolling_update) \
    ROW(place_operator) \
    ROW(sql)
// clang-format on

#define DECLARE(name) extern const FaultKind fault_##name;
#define ADDRESS(name) &fault_##name,

FAULTS(DECLARE)
const FaultKind *const fault_table[] = {FAULTS(ADDRESS) NULL};

const FaultKind *fault_kind_find(const char *name) {
    const FaultKind *const *kind = fault_table;
    while (*kind && g_strcmp0((*kind)->name, name) != 0)
        kind++;
    return *kind;
}

static void pass_to_kind(Request *request, json_t *args) {
    const FaultKind *kind = fault_kind_find(json_text_at(args, "kind"));
    if (kind && kind->on_node)
        kind->on_node(request, args);
    else
        agent_fail(request, g_error_new(PGLAB_ERROR, ERROR_FAILED, "the agent lacks this fault"));
}

static const AgentOp kind_ops[] = {{"fault", pass_to_kind}, {0}};

const AgentOp *const nemesis_agent_ops[] = {kind_ops,    firewall_ops, datagram_ops, signal_ops,
                                            trigger_ops, watchdog_ops, NULL};

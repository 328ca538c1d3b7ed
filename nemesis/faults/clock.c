/* `clock`: a node's wall clock steps or drifts. Nodes share a kernel and so its clock; instead,
 * their programs get a preloaded library. */
#include "nemesis/agent/ops.h"
#include "nemesis/agent/preload.h"
#include "nemesis/quantity.h"
#include "nemesis/victims.h"
#include "site/time/clock_library.h"

#define WEEK SECONDS(7 * 24 * 3600)

static gboolean plan(Fault *fault, Roles *roles G_GNUC_UNUSED, GError **error) {
    ClockShift *shift = fault->state;
    const Part *store = deployment_part(fault->deployment, PART_STORE);
    if (!quantity_duration(yaml_get(fault->args, "step"), -WEEK, WEEK, &shift->offset, error) ||
        !quantity_percent(yaml_get(fault->args, "drift"), -99, 1000, &shift->drift, error))
        return FALSE;
    if (!shift->offset && shift->drift == 0)
        return yaml_error(fault->args, error,
                          "give a step, such as -120s, or a drift, such as 10%%");
    if (!fault->node->database && (!store || store->bypasses_libc))
        return fault_refuse(fault, error, "nothing on %s reads the time through the C library",
                            fault->node->name);
    g_string_printf(fault->text, "shift the clock of %s", fault->node->name);
    if (shift->offset)
        g_string_append_printf(fault->text, " by %+g s", IN_SECONDS(shift->offset));
    if (shift->drift != 0)
        g_string_append_printf(fault->text, " at %+g%%", 100 * shift->drift);
    return fault_needs_local_site(fault, "programs cannot be given another clock", error);
}

static gboolean prepare(Fault *fault, GError **error) {
    return fault_do_everywhere(fault, "install", error);
}

/* What the node's active clock faults add up to. */
static ClockShift sum_of_shifts(const Fault *fault) {
    ClockShift sum = {.since = clock_machine_monotonic()};
    for (guint i = 0; i < fault->nemesis->active->len; i++) {
        const Fault *other = fault->nemesis->active->pdata[i];
        if (other->kind == fault->kind && other->node == fault->node) {
            sum.offset += clock_shift_at(other->state, sum.since);
            sum.drift += ((ClockShift *)other->state)->drift;
        }
    }
    return sum;
}

static gboolean update(Fault *fault, GError **error) {
    ClockShift sum = sum_of_shifts(fault);
    return fault_do(fault, "set",
                    json_pack("{s:I, s:I, s:f}", "since", (json_int_t)sum.since, "offset",
                              (json_int_t)sum.offset, "drift", sum.drift),
                    error);
}

static gboolean apply(Fault *fault, GError **error) {
    ((ClockShift *)fault->state)->since = clock_machine_monotonic();
    return update(fault, error);
}

static Micros shifted_now(const ClockShift *shift) {
    return clock_machine_wall() + clock_shift_at(shift, clock_machine_monotonic());
}

/* A new program must tell the shifted time, and those that matter must have the same library. */
static gboolean probe(Fault *fault, gboolean applied G_GNUC_UNUSED, GString *seen, GError **error) {
    ClockShift sum = sum_of_shifts(fault);
    Micros before = shifted_now(&sum);
    g_autofree char *out = node_exec(fault->node, &(NodeCommand){.argv = STRV("date", "+%s%N")},
                                     FAULT_CALL_TIMEOUT, error);
    if (!out)
        return FALSE;
    Micros told = g_ascii_strtoll(out, NULL, 10) / 1000, after = shifted_now(&sum);
    g_string_printf(seen, "its clock is off by %+.1f s", IN_SECONDS(told - clock_machine_wall()));
    if (told < MIN(before, after) - MILLIS(5) || told > MAX(before, after) + MILLIS(5))
        return error_set(error, ERROR_FAILED, "%s", seen->str);
    return fault_do(fault, "check", victims_wanted(fault, PROCESS_AGENT | PROCESS_POSTMASTER),
                    error);
}

/* On the node. */

static ClockShiftFile *shared;

static void set(const json_t *args) {
    unsigned next = (atomic_load(&shared->current) + 1) % CLOCK_SHIFT_SLOTS;
    shared->slots[next] = (ClockShift){arg_int(args, "since"), arg_int(args, "offset"),
                                       json_number_value(json_object_get(args, "drift"))};
    atomic_store(&shared->current, next);
}

static void on_node(Request *request, json_t *args) {
    const char *action = json_text_at(args, "action");
    GError *error = NULL;
    if (g_str_equal(action, "install"))
        shared = preload_install(CLOCK_LIBRARY, CLOCK_SHIFT_FILE, sizeof *shared, &error);
    else if (g_str_equal(action, "set"))
        set(args);
    else
        preload_check(args, CLOCK_SHIFT_FILE, &error);
    agent_finish(request, error);
}

const FaultKind fault_clock = {
    .name = "clock",
    .instant = TRUE,
    .summary = "step a node's wall clock, or make it drift",
    .keys = STRV("step", "drift"),
    .state_size = sizeof(ClockShift),
    .each_node = TRUE,
    .plan = plan,
    .prepare = prepare,
    .apply = apply,
    .heal = update,
    .probe = probe,
    .on_node = on_node,
};

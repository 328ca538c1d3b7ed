#include "history/event.h"

#include "common/text.h"

const char *const instance_role_names[] = {"down", "standby", "primary", NULL};
static const char *const phase_names[] = {"apply", "heal", NULL};
static const char *const trait_names[] = {"staging",  "switches", "parts",    "freezes", "ends",
                                          "runs_sql", "forces",   "on_store", NULL};

#define OF_EVENT(...) FIELD(Event, __VA_ARGS__)

static const Field common_fields[] = {
    OF_EVENT(time, "t", TIME),
    OF_EVENT(node, "node", TEXT, .optional = TRUE),
    {0},
};

static const Field fault_fields[] = {
    OF_EVENT(fault.number, "fault", INT),
    OF_EVENT(fault.kind, "kind", TEXT),
    OF_EVENT(fault.text, "text", TEXT),
    OF_EVENT(fault.name, "name", TEXT, .optional = TRUE),
    OF_EVENT(fault.nodes, "nodes", TEXTS),
    OF_EVENT(fault.cuts, "cuts", PAIRS, .optional = TRUE),
    OF_EVENT(fault.began, "began", TIME),
    OF_EVENT(fault.traits, "traits", FLAGS, .names = trait_names),
    OF_EVENT(fault.whole, "whole", BOOL, .optional = TRUE),
    OF_EVENT(fault.statement, "statement", TEXT, .optional = TRUE),
    OF_EVENT(fault.error, "err", TEXT, .optional = TRUE),
    OF_EVENT(fault.mismatch, "mismatch", TEXT, .optional = TRUE),
    {0},
};

static const Field probe_fields[] = {
    OF_EVENT(probe.fault, "fault", INT),
    OF_EVENT(probe.phase, "phase", CHOICE, .names = phase_names),
    OF_EVENT(probe.ok, "ok", MAYBE),
    OF_EVENT(probe.detail, "detail", TEXT),
    {0},
};

#define IDENTITY_FIELDS                                                    \
    OF_EVENT(instance.role, "role", CHOICE, .names = instance_role_names), \
        OF_EVENT(instance.server, "server", TEXT, .optional = TRUE),       \
        OF_EVENT(instance.timeline, "timeline", INT, .optional = TRUE)

static const Field role_fields[] = {
    IDENTITY_FIELDS,
    OF_EVENT(instance.sync_names, "sync_names", TEXT, .optional = TRUE),
    OF_EVENT(instance.last_answer, "last_answer", TIME, .optional = TRUE),
    OF_EVENT(instance.unreachable, "unreachable", BOOL, .optional = TRUE),
    {0},
};

static const Field dump_fields[] = {
    IDENTITY_FIELDS,
    OF_EVENT(instance.rows, "rows", COUNT),
    OF_EVENT(instance.final, "final", BOOL, .optional = TRUE),
    {0},
};

static const Field claim_fields[] = {
    OF_EVENT(claim.primary, "primary", TEXT),
    OF_EVENT(claim.primaries, "primaries", TEXTS),
    OF_EVENT(claim.synchronous, "synchronous", TEXTS),
    {0},
};

static const Field service_fields[] = {
    OF_EVENT(service.name, "service", TEXT),
    OF_EVENT(service.part, "part", TEXT, .optional = TRUE),
    OF_EVENT(service.status, "status", INT),
    OF_EVENT(service.asked, "asked", BOOL),
    {0},
};

static const Field wait_fields[] = {
    OF_EVENT(wait.converged, "converged", BOOL),
    OF_EVENT(wait.whole, "whole", MAYBE),
    OF_EVENT(wait.why, "why", TEXT),
    OF_EVENT(wait.processor_percent, "processor_percent", INT, .optional = TRUE),
    OF_EVENT(wait.waited, "waited_s", SECONDS),
    {0},
};

static const Field restore_fields[] = {
    OF_EVENT(restore.archiver, "archiver", CHOICE, .names = STRV("behind", "failing", "done")),
    OF_EVENT(restore.timeline, "timeline", INT, .optional = TRUE),
    OF_EVENT(restore.rows, "rows", COUNT),
    OF_EVENT(restore.error, "err", TEXT, .optional = TRUE),
    {0},
};

static const Field no_fields[] = {{0}};

typedef struct {
    const char *name;
    EventKind kind;
    const Field *fields;
    const char *fault; /* two kinds of fault have events of their own name */
} Form;

static const Form forms[] = {
    {"scenario_start", EVENT_SCENARIO_START,
     FIELDS(OF_EVENT(start.scenario, "scenario", TEXT, .optional = TRUE),
            OF_EVENT(start.stack, "stack", TEXT, .optional = TRUE)),
     NULL},
    {"scenario_end", EVENT_SCENARIO_END, no_fields, NULL},
    {"clients_started", EVENT_CLIENTS_STARTED, FIELDS(OF_EVENT(clients, "clients", TEXTS)), NULL},
    {"step", EVENT_STEP, FIELDS(OF_EVENT(text, "text", TEXT)), NULL},
    {"wait_missed", EVENT_WAIT_MISSED,
     FIELDS(OF_EVENT(missed.until, "until", TEXT), OF_EVENT(missed.waited, "waited_s", SECONDS)),
     NULL},
    {"trigger", EVENT_TRIGGER,
     FIELDS(OF_EVENT(trigger.text, "text", TEXT), OF_EVENT(trigger.seen, "seen", TEXT),
            OF_EVENT(trigger.delay_ms, "delay_ms", NUMBER),
            OF_EVENT(trigger.held_ms, "held_ms", NUMBER)),
     NULL},
    {"role_recalled", EVENT_ROLE_RECALLED, FIELDS(OF_EVENT(text, "text", TEXT)), NULL},
    {"suite", EVENT_SUITE,
     FIELDS(OF_EVENT(suite.passed, "passed", BOOL), OF_EVENT(suite.summary, "summary", TEXT)),
     NULL},
    {"partition_apply", EVENT_FAULT_APPLY, fault_fields, "partition"},
    {"partition_heal", EVENT_FAULT_HEAL, fault_fields, "partition"},
    {"node_pause", EVENT_FAULT_APPLY, fault_fields, "pause"},
    {"node_resume", EVENT_FAULT_HEAL, fault_fields, "pause"},
    {"fault_apply", EVENT_FAULT_APPLY, fault_fields, NULL},
    {"fault_heal", EVENT_FAULT_HEAL, fault_fields, NULL},
    {"operation", EVENT_OPERATION, fault_fields, NULL},
    {"fault_probe", EVENT_FAULT_PROBE, probe_fields, NULL},
    {"role", EVENT_ROLE, role_fields, NULL},
    {"claim", EVENT_CLAIM, claim_fields, NULL},
    {"route", EVENT_ROUTE, FIELDS(OF_EVENT(route_to, "to", TEXT)), NULL},
    {"stall", EVENT_STALL, FIELDS(OF_EVENT(stalled, "seconds", SECONDS)), NULL},
    {"service_exit", EVENT_SERVICE_EXIT, service_fields, NULL},
    {"service_restart", EVENT_SERVICE_RESTART, service_fields, NULL},
    {"watchdog_reset", EVENT_WATCHDOG_RESET, no_fields, NULL},
    {"node_boot", EVENT_NODE_BOOT, no_fields, NULL},
    {"harness_error", EVENT_HARNESS_ERROR, FIELDS(OF_EVENT(text, "reason", TEXT)), NULL},
    {"recovery_wait", EVENT_RECOVERY_WAIT, wait_fields, NULL},
    {"collect_start", EVENT_COLLECT_START, no_fields, NULL},
    {"dump", EVENT_DUMP, dump_fields, NULL},
    {"dump_failed", EVENT_DUMP_FAILED, FIELDS(OF_EVENT(text, "err", TEXT)), NULL},
    {"final_dump_failed", EVENT_FINAL_DUMP_FAILED, FIELDS(OF_EVENT(text, "err", TEXT)), NULL},
    {"table_missing", EVENT_TABLE_MISSING, FIELDS(IDENTITY_FIELDS), NULL},
    {"left_behind", EVENT_LEFT_BEHIND, FIELDS(OF_EVENT(text, "statement", TEXT)), NULL},
    {"restore", EVENT_RESTORE, restore_fields, NULL},
    {0},
};

static const Form *form_of(const Event *event) {
    const Form *form = forms;
    while (form->name && (form->kind != event->kind ||
                          (form->fault && g_strcmp0(form->fault, event->fault.kind) != 0)))
        form++;
    g_assert(form->name);
    return form;
}

json_t *event_to_json(const Event *event) {
    const Form *form = form_of(event);
    Event stamped = *event;
    stamped.time = event->time ?: clock_now();
    json_t *object = json_pack("{ss}", "event", form->name);
    fields_write(form->fields, &stamped, fields_write(common_fields, &stamped, object));
    if (event->kind == EVENT_FAULT_APPLY || event->kind == EVENT_FAULT_HEAL)
        json_put(object, "phase", json_string(phase_names[event->kind == EVENT_FAULT_HEAL]));
    json_object_update_missing(object, form->fields == fault_fields ? event->fault.details
                                       : event->kind == EVENT_SUITE ? event->suite.details
                                                                    : NULL);
    return object;
}

char *event_line(const Event *event) {
    g_autoptr(json_t) object = event_to_json(event);
    return json_line(object);
}

Event event_from_json(const json_t *object, Arena *arena) {
    const char *name = json_text_at(object, "event");
    const Form *form = forms;
    while (form->name && g_strcmp0(form->name, name) != 0)
        form++;
    Event event = {.kind = form->kind};
    fields_read(common_fields, &event, object, arena);
    fields_read(form->fields ?: no_fields, &event, object, arena);
    if (form->fields == fault_fields) {
        event.fault.kind = event.fault.kind ?: form->fault;
        event.fault.details = (json_t *)object;
    }
    return event;
}

#include "history/run_info.h"

#include "common/error.h"

const Field difference_fields[] = {
    FIELD(Difference, key, "key", TEXT),
    FIELD(Difference, yours, "yours", TEXT),
    FIELD(Difference, lab, "lab", TEXT),
    FIELD(Difference, may_change_verdict, "may_change_verdict", BOOL),
    {0},
};

static const char *const aim_names[] = {
    "loss", "downtime", "store_downtime", "recovery", "split_brain", "timers", NULL};

const char *const incident_names[] = {"no_failover", "needless_demotion", "refused_operation",
                                      "agent_crash", "never_rejoined",    NULL};
static const char *const circumstance_names[] = {
    "no_store",       "no_peer",      "still_named",   "primary_runs",    "former_primary",
    "primary_harmed", "brief_outage", "store_reached", "standby_reached", NULL};

static const Field design_fields[] = {
    FIELD(DesignRule, incident, "incident", CHOICE, .names = incident_names),
    FIELD(DesignRule, given, "given", FLAGS, .names = circumstance_names, .optional = TRUE),
    FIELD(DesignRule, sign, "sign", TEXT, .optional = TRUE),
    FIELD(DesignRule, why, "why", TEXT),
    {0},
};

const Field setting_change_fields[] = {
    FIELD(SettingChange, aim, "aim", CHOICE, .names = aim_names),
    FIELD(SettingChange, title, "title", TEXT),
    FIELD(SettingChange, place, "place", TEXT),
    FIELD(SettingChange, set, "set", JSON),
    {0},
};

char **setting_change_pairs(const SettingChange *change) {
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (change->set, key, value) {
        g_autofree char *written = json_line(value);
        g_autofree char *pair = g_strconcat(key, "=", json_string_value(value) ?: written, NULL);
        g_strv_builder_add(pairs, pair);
    }
    return g_strv_builder_end(pairs);
}

const char *const lab_time_names[] = {"real", "skip", NULL};

const Field timing_fields[] = {
    FIELD(Timing, queued, "queued_s", SECONDS, .optional = TRUE),
    FIELD(Timing, setup, "setup_s", SECONDS, .optional = TRUE),
    FIELD(Timing, steps, "steps_s", SECONDS, .optional = TRUE),
    FIELD(Timing, recovery, "recovery_s", SECONDS, .optional = TRUE),
    FIELD(Timing, total, "total_s", SECONDS, .optional = TRUE),
    FIELD(Timing, wall, "wall_s", SECONDS, .optional = TRUE),
    {0},
};

static const Field node_fields[] = {
    FIELD(NodeInfo, name, "name", TEXT),
    FIELD(NodeInfo, address, "address", TEXT),
    FIELD(NodeInfo, database, "database", BOOL),
    FIELD(NodeInfo, control, "control", BOOL),
    FIELD(NodeInfo, zone, "zone", TEXT, .optional = TRUE),
    FIELD(NodeInfo, alias, "alias", TEXT, .optional = TRUE),
    {0},
};

static const Field remedy_fields[] = {
    FIELD(Remedies, synchronous, "synchronous", TEXT, .optional = TRUE),
    FIELD(Remedies, commit, "commit", TEXT, .optional = TRUE),
    FIELD(Remedies, fsync, "fsync", TEXT, .optional = TRUE),
    FIELD(Remedies, fencing, "fencing", TEXT, .optional = TRUE),
    FIELD(Remedies, rejoin, "rejoin", TEXT, .optional = TRUE),
    FIELD(Remedies, failover, "failover", TEXT, .optional = TRUE),
    FIELD(Remedies, candidates, "candidates", TEXT, .optional = TRUE),
    FIELD(Remedies, slots, "slots", TEXT, .optional = TRUE),
    {0},
};

static const Field info_fields[] = {
    FIELD(RunInfo, format, "format", INT),
    FIELD(RunInfo, release, "pglab", TEXT),
    FIELD(RunInfo, scenario, "scenario", TEXT),
    FIELD(RunInfo, description, "description", TEXT),
    FIELD(RunInfo, stack, "stack", TEXT),
    FIELD(RunInfo, site, "site", TEXT),
    FIELD(RunInfo, cluster, "cluster", TEXT),
    FIELD(RunInfo, route, "route", TEXT),
    FIELD(RunInfo, seed, "seed", COUNT),
    FIELD(RunInfo, time, "time", CHOICE, .names = lab_time_names),
    FIELD(RunInfo, why_real, "why_real", TEXT, .optional = TRUE),
    FIELD(RunInfo, set, "set", JSON),
    FIELD(RunInfo, command, "command", TEXTS),
    FIELD(RunInfo, workload, "workload", JSON),
    FIELD(RunInfo, expect, "expect", JSON),
    FIELD(RunInfo, nodes, "nodes", LIST, .fields = node_fields, .size = sizeof(NodeInfo)),
    FIELD(RunInfo, archive, "archive", TEXT, .optional = TRUE),
    FIELD(RunInfo, any_node_acks, "any_node_acks", BOOL),
    FIELD(RunInfo, users_cluster, "users_cluster", BOOL, .optional = TRUE),
    FIELD(RunInfo, differences, "differences", LIST, .fields = difference_fields,
          .size = sizeof(Difference), .optional = TRUE),
    FIELD(RunInfo, versions, "versions", JSON),
    FIELD(RunInfo, settings, "settings", JSON, .optional = TRUE),
    FIELD(RunInfo, timers.horizon, "horizon_s", SECONDS, .optional = TRUE),
    FIELD(RunInfo, timers.loop, "loop_s", SECONDS, .optional = TRUE),
    FIELD(RunInfo, timers.settle, "settle_s", SECONDS, .optional = TRUE),
    FIELD(RunInfo, timers.recovery, "recovery_limit_s", SECONDS, .optional = TRUE),
    FIELD(RunInfo, remedies, "remedies", STRUCT, .fields = remedy_fields, .optional = TRUE),
    FIELD(RunInfo, changes, "changes", LIST, .fields = setting_change_fields,
          .size = sizeof(SettingChange), .optional = TRUE),
    FIELD(RunInfo, never_fails_over, "never_fails_over", TEXT, .optional = TRUE),
    FIELD(RunInfo, log_words, "log_words", TEXT, .optional = TRUE),
    FIELD(RunInfo, crash_words, "crash_words", TEXT, .optional = TRUE),
    FIELD(RunInfo, design, "design", LIST, .fields = design_fields, .size = sizeof(DesignRule),
          .optional = TRUE),
    FIELD(RunInfo, phase, "phase_s", SECONDS, .optional = TRUE),
    FIELD(RunInfo, timing, "timing", STRUCT, .fields = timing_fields, .optional = TRUE),
    {0},
};

json_t *run_info_to_json(const RunInfo *info) {
    return fields_write(info_fields, info, json_object());
}

RunInfo run_info_from_json(const json_t *object, Arena *arena) {
    RunInfo info = {0};
    fields_read(info_fields, &info, object, arena);
    return info;
}

const char *run_info_workload(const RunInfo *info) {
    return json_text_at(info->workload, "name") ?: "ledger";
}

const char *run_info_setting(const RunInfo *info, const char *name) {
    return json_text_at(json_at(info->settings, "postgres"), name);
}

gboolean run_info_setting_is(const RunInfo *info, const char *name, const char *value) {
    return g_strcmp0(run_info_setting(info, name), value) == 0;
}

gboolean run_info_read(RunInfo *info, const char *run_dir, Arena *arena, GError **error) {
    g_autofree char *path = g_build_filename(run_dir, "run.json", NULL);
    *info = run_info_from_json(NULL, arena);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return error_set(error, ERROR_INPUT, "%s is not a regular file", path);
    const json_t *object = arena_json(arena, json_read_file(path, error));
    if (!object)
        return FALSE;
    *info = run_info_from_json(object, arena);
    if (info->format == RUNDIR_FORMAT)
        return TRUE;
    if (info->format < RUNDIR_FORMAT)
        return error_set(error, ERROR_INPUT, "%s: 'format' must be %d", path, RUNDIR_FORMAT);
    error_set(error, ERROR_INPUT,
              "%s: format %" G_GINT64_FORMAT " is newer than this pglab, which reads format %d",
              path, info->format, RUNDIR_FORMAT);
    return error_hint(error, "use the release that made the run, or a later one");
}

#include "lab/run/change_stream.h"

#include "common/error.h"
#include "common/progress.h"
#include "common/text.h"
#include "lab/agent/consumer.h"
#include "stacks/postgres/instance.h"
#include "stacks/routes/multihost.h"
#include "workload/cdc/consumer.h"
#include "workload/workload.h"

#define POLL MILLIS(500)
#define DEFAULT_SLOT "pglab"
#define MARKS WORKLOAD_SCHEMA ".marks"

/* A walsender whose consumer has gone holds the slot for wal_sender_timeout, a minute. */
#define PATIENCE SECONDS(180)

/* For what is already on its way to the consumer. */
#define LAST_CHANGES SECONDS(3)

struct ChangeFeed {
    Run *run;
    Node *consumer, *primary;
    ConsumerOrder order;
    gint64 marks, awaited; /* how many were written; the first of the present wait */
    StreamEnd end;
    Micros lost_since;
};

static json_t *ask(const ChangeFeed *feed, const char *sql, GError **error) {
    return instance_sql(feed->run->deployment, feed->primary, sql, error);
}

static gboolean tell(const ChangeFeed *feed, const char *sql, GError **error) {
    g_autoptr(json_t) rows = ask(feed, sql, error);
    return rows != NULL;
}

/* What the cluster has by now, it has made itself. */
static gboolean find_own_slot(ChangeFeed *feed, GError **error) {
    const LoadPlan *load = &feed->run->plan->load;
    const json_t *rows = arena_json(
        feed->run->arena, ask(feed,
                              "SELECT slot_name, plugin FROM pg_replication_slots WHERE database = "
                              "current_database() AND NOT active ORDER BY slot_name",
                              error));
    for (size_t i = 0; i < json_array_size(rows) && !feed->order.slot; i++) {
        const char *name = json_text_at(json_array_get(rows, i), "slot_name");
        const char *plugin = json_text_at(json_array_get(rows, i), "plugin");
        int known = fields_choice(plugin_names, plugin);
        if (load->slot && !g_str_equal(load->slot, name))
            continue;
        if (known >= 0)
            feed->order =
                (ConsumerOrder){.slot = name, .plugin = known, .slot_kind = SLOT_PERMANENT};
        else if (load->kind == LOAD_KIND_CDC)
            return error_set(
                error, ERROR_UNSUPPORTED,
                "the consumer cannot read the plugin %s of the slot %s; give the slot pgoutput",
                plugin, name);
    }
    return rows != NULL;
}

static gboolean choose_new_slot(ChangeFeed *feed, GError **error) {
    const LoadPlan *load = &feed->run->plan->load;
    g_autoptr(json_t) rows =
        ask(feed, "SELECT current_setting('sync_replication_slots', true) AS syncs", error);
    const char *syncs = json_text_at(json_array_get(rows, 0), "syncs");
    if (!rows)
        return FALSE;
    if (load->failover == MAYBE_YES && !syncs)
        return error_set(error, ERROR_UNSUPPORTED, "a failover slot needs PostgreSQL 17 or later");
    gboolean fails_over =
        load->failover ? load->failover == MAYBE_YES : g_strcmp0(syncs, "on") == 0;
    feed->order = (ConsumerOrder){.slot = load->slot ?: DEFAULT_SLOT,
                                  .slot_kind = fails_over ? SLOT_FAILOVER : SLOT_PLAIN};
    return TRUE;
}

/* Whether the consumer has got a row that was written during this wait. */
static gboolean has_passed_mark(ChangeFeed *feed, GError **why_not) {
    g_autoptr(json_t) status =
        node_call(feed->consumer, OP_CONSUMER_STATUS, NULL, SECONDS(30), why_not);
    if (!status || json_integer_value(json_at(status, "mark")) >= feed->awaited)
        return status != NULL;
    g_autofree char *sql = g_strdup_printf("SET synchronous_commit = local; INSERT INTO " MARKS
                                           " VALUES ('" CDC_MARK "', %" G_GINT64_FORMAT ")",
                                           ++feed->marks);
    return tell(feed, sql, why_not) &&
           error_set(why_not, ERROR_FAILED, "%s",
                     json_text_at(status, "error") ?: "it has got nothing");
}

/* Until the consumer has connected, the stack may drop the slot again. */
static gboolean is_flowing(gpointer data, GError **why_not) {
    ChangeFeed *feed = data;
    g_autofree char *make = g_strdup_printf(
        "SELECT pg_create_logical_replication_slot('%1$s', 'pgoutput'%2$s) WHERE NOT EXISTS "
        "(SELECT FROM pg_replication_slots WHERE slot_name = '%1$s')",
        feed->order.slot, feed->order.slot_kind == SLOT_FAILOVER ? ", failover => true" : "");
    return (feed->order.slot_kind == SLOT_PERMANENT || tell(feed, make, why_not)) &&
           has_passed_mark(feed, why_not);
}

/* A standby keeps its copy only once the slot has moved past all that the standby has let go. */
static gboolean is_copied(gpointer data, GError **why_not) {
    const ChangeFeed *feed = data;
    const Run *run = feed->run;
    g_autofree char *sql =
        g_strdup_printf("SELECT FROM pg_replication_slots WHERE slot_name = '%s' AND NOT temporary",
                        feed->order.slot);
    for (guint i = 0; i < run->databases->len; i++) {
        g_autoptr(json_t) rows = instance_sql(run->deployment, run_node(run, i), sql, NULL);
        if (!json_array_size(rows))
            return tell(feed, "SELECT pg_log_standby_snapshot()", why_not) &&
                   error_set(why_not, ERROR_FAILED, "%s has none", run_node(run, i)->name);
    }
    return TRUE;
}

/* A cluster that never copies the slot is one that loses it, and the run is to show that. */
static gboolean await_copies(ChangeFeed *feed, GError **error) {
    g_autoptr(GError) why = NULL;
    if (!loop_until("the standbys' copies of the slot", is_copied, feed, POLL, SECONDS(90), &why) &&
        !loop_interrupted())
        progress_say("%s; going on", why->message);
    return run_pause(feed->run, 0, error);
}

static gboolean start_consumer(ChangeFeed *feed, const Claims *claims, const char *const *conninfos,
                               GError **error) {
    Run *run = feed->run;
    const LoadPlan *load = &run->plan->load;
    guint index = 0;
    feed->consumer = load->node ? site_node(run->deployment->site, load->node) : run_node(run, 0);
    g_ptr_array_find(run->databases, feed->consumer, &index);
    g_autofree char *direct = multihost_conninfo(run->deployment, claims);
    feed->order.conninfo =
        arena_printf(run->arena, "%s %s replication=database application_name=" INSTANCE_CONSUMER,
                     run->plan->route->pools ? direct : conninfos[index], run->deployment->admin);
    feed->order.keeps_offset = load->keeps_offset;
    return node_do(feed->consumer, OP_CONSUMER_START,
                   fields_write(consumer_order_fields, &feed->order, json_object()), error);
}

static void name_the_workload(Plan *plan) {
    g_autoptr(json_t) ledgers = plan->workload;
    plan->workload = json_copy(ledgers);
    json_object_set_new(plan->workload, "name", json_string(LOAD_CDC));
}

gboolean change_stream_start(Run *run, const Claims *claims, const char *const *conninfos,
                             GError **error) {
    Plan *plan = run->plan;
    gboolean asked = plan->load.kind == LOAD_KIND_CDC;
    if (!asked && (plan->load.named || !load_plan_finds_logical(run->deployment)))
        return TRUE;
    ChangeFeed *feed = arena_take(run->arena, g_new(ChangeFeed, 1), g_free);
    *feed = (ChangeFeed){.run = run, .primary = claims->primary, .awaited = 1};
    if (!find_own_slot(feed, error) ||
        (asked && !feed->order.slot && !choose_new_slot(feed, error)))
        return FALSE;
    if (!feed->order.slot)
        return TRUE;
    name_the_workload(plan);
    run->feed = feed;
    progress_say("following the %s slot %s", slot_kind_names[feed->order.slot_kind],
                 feed->order.slot);
    /* Publishing only inserts spares the tables a key. */
    return run_describe(run, error) &&
           tell(feed,
                "CREATE TABLE " MARKS
                " (client text, seq bigint); CREATE PUBLICATION " CDC_PUBLICATION
                " FOR TABLE " WORKLOAD_SCHEMA ".writes, " MARKS " WITH (publish = 'insert')",
                error) &&
           start_consumer(feed, claims, conninfos, error) &&
           loop_until("the change stream to begin", is_flowing, feed, POLL, PATIENCE, error) &&
           (feed->order.slot_kind != SLOT_FAILOVER || await_copies(feed, error));
}

static StreamEnd look_at_slot(const ChangeFeed *feed) {
    g_autofree char *sql = g_strdup_printf(
        "SELECT wal_status FROM pg_replication_slots WHERE slot_name = '%s'", feed->order.slot);
    g_autoptr(json_t) rows = ask(feed, sql, NULL);
    if (rows && !json_array_size(rows))
        return STREAM_SLOT_MISSING;
    return g_strcmp0(json_text_at(json_array_get(rows, 0), "wal_status"), "lost") == 0
               ? STREAM_SLOT_INVALID
               : STREAM_UNFINISHED;
}

/* A slot that is made anew cannot bring back what the old one had not given. */
static gboolean has_ended(gpointer data, GError **why_not) {
    ChangeFeed *feed = data;
    feed->end = has_passed_mark(feed, why_not) ? STREAM_DRAINED : look_at_slot(feed);
    feed->lost_since = feed->end ? feed->lost_since ?: clock_now() : 0;
    return feed->end == STREAM_DRAINED ||
           (feed->end && clock_now() - feed->lost_since >= LAST_CHANGES);
}

gboolean change_stream_finish(Run *run, Node *primary, GError **error) {
    ChangeFeed *feed = run->feed;
    if (!feed)
        return TRUE;
    feed->primary = primary;
    feed->awaited = feed->marks + 1;
    gboolean ended =
        loop_until("the end of the change stream", has_ended, feed, POLL, PATIENCE, NULL);
    return run_pause(run, 0, error) &&
           node_do(feed->consumer, OP_CONSUMER_STOP,
                   json_pack("{si}", "end", ended ? feed->end : STREAM_UNFINISHED), error);
}

#include "lab/run/restore.h"

#include "common/error.h"
#include "common/progress.h"
#include "lab/agent/messages.h"
#include "lab/agent/restore.h"
#include "stacks/archive/archive.h"
#include "stacks/postgres/instance.h"

/* An archiver that has failed tries again every minute. */
#define ARCHIVER_PATIENCE SECONDS(180)
#define READ_PATIENCE SECONDS(180)

#define ARCHIVER_SQL                                                                          \
    "SELECT NOT EXISTS (SELECT FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready') AS " \
    "done, last_failed_time > greatest(last_archived_time, now() - interval '2 min') AS "     \
    "failing FROM pg_stat_archiver"

typedef struct {
    const Deployment *deployment;
    Node *primary;
    ArchiverState state;
} Archiver;

static gboolean is_done(gpointer data, GError **why_not) {
    Archiver *archiver = data;
    g_autoptr(json_t) rows =
        instance_sql(archiver->deployment, archiver->primary, ARCHIVER_SQL, why_not);
    const json_t *row = json_array_get(rows, 0);
    archiver->state = g_strcmp0(json_text_at(row, "done"), "t") == 0      ? ARCHIVER_DONE
                      : g_strcmp0(json_text_at(row, "failing"), "t") == 0 ? ARCHIVER_FAILING
                                                                          : ARCHIVER_BEHIND;
    return rows && (archiver->state == ARCHIVER_DONE ||
                    error_set(why_not, ERROR_FAILED, "WAL is waiting to be archived"));
}

static gboolean restore(Run *run, Node *primary, RestoreEvent *found, GError **error) {
    Deployment *deployment = run->deployment;
    Node *node = deployment->archive->node;
    Archiver archiver = {deployment, primary, ARCHIVER_BEHIND};
    g_autoptr(json_t) switched = instance_sql(deployment, primary, "SELECT pg_switch_wal()", error);
    if (!switched)
        return FALSE;
    loop_until("the archiver", is_done, &archiver, MILLIS(500), ARCHIVER_PATIENCE, NULL);
    found->archiver = archiver.state;
    if (!archive_restore(deployment, error))
        return FALSE;
    g_autofree char *file = g_strdup_printf(WORKLOAD_DUMP_FILE, node->name);
    rundir_restart(run->dir, file);
    g_autofree char *conninfo = deployment_conninfo(deployment->admin, node->address);
    g_autoptr(json_t) read = node_call(
        node, OP_READ_RESTORED, json_pack("{ss}", "conninfo", conninfo), READ_PATIENCE, error);
    InstanceState state = {0};
    fields_read(instance_state_fields, &state, read, run->arena);
    found->timeline = state.timeline;
    found->rows = state.rows;
    return read != NULL;
}

gboolean restore_run(Run *run, Node *primary, GError **error) {
    if (!run->deployment->archive)
        return TRUE;
    progress_say("restoring from the archive");
    g_autoptr(GError) failure = NULL;
    Event event = {.kind = EVENT_RESTORE, .node = ARCHIVE_NODE, .restore.rows = -1};
    if (!restore(run, primary, &event.restore, &failure))
        event.restore.error = failure->message;
    if (!run_pause(run, 0, error) || !rundir_flush(run->dir, error))
        return FALSE;
    run_record(run, &event);
    return TRUE;
}

#include "lab/standalone.h"

#include <stdio.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/progress.h"
#include "history/txn/merge.h"

#define SQL_TIMEOUT SECONDS(30)

/* A WorkloadPlace's callbacks take no data. */
static struct {
    const StandaloneSpec *spec;
    FILE *operations, *final;
    gboolean done;
} standalone;

static void append(const char *file, const char *line, size_t length) {
    FILE *out = g_str_equal(file, TXN_FINAL_FILE) ? standalone.final : standalone.operations;
    fwrite(line, length, 1, out);
    fputc('\n', out);
}

static const char *standby_conninfo(void) {
    return target_conninfo(standalone.spec->standby ? standalone.spec->standby
                                                    : standalone.spec->target);
}

static void on_done(gpointer unused G_GNUC_UNUSED) {
    standalone.done = TRUE;
}

static void on_read(const InstanceState *found G_GNUC_UNUSED, const char *failure G_GNUC_UNUSED,
                    gpointer unused) {
    on_done(unused);
}

char *standalone_schema_name(void) {
    return g_strdup_printf("pglab_%08x%08x", g_random_int(), g_random_int());
}

void standalone_stop(const Workload *workload, gpointer running) {
    standalone.done = FALSE;
    workload->stop(running, on_done, NULL);
    while (!standalone.done)
        loop_turn();
}

static gboolean run_clients(const char *schema, GError **error) {
    const StandaloneSpec *spec = standalone.spec;
    WorkloadPlace place = {.node = "client",
                           .count = 1,
                           .conninfo = target_conninfo(spec->target),
                           .schema = schema,
                           .seed = spec->seed,
                           .options = spec->options,
                           .sink = append,
                           .local_conninfo = standby_conninfo};
    g_autoptr(json_t) names = json_array();
    gpointer running = spec->workload->start(&place, names);
    gboolean whole = loop_sleep(spec->duration, error);
    standalone_stop(spec->workload, running);
    if (!whole)
        return FALSE;
    standalone.done = FALSE;
    spec->workload->final_read(&place, on_read, NULL);
    return loop_wait(&standalone.done, SECONDS(90), error);
}

static gboolean drop_schema(const char *schema, GError **error) {
    g_autofree char *sql = g_strdup_printf("DROP SCHEMA IF EXISTS %s CASCADE", schema);
    loop_clear_interrupt();
    g_autoptr(Pq) pq = target_open(standalone.spec->target, error);
    if (pq && pq_query(pq, sql, NULL, SQL_TIMEOUT, error))
        return TRUE;
    error_context(error, "cannot remove the workload's schema");
    return error_hint(error, "run: %s", sql);
}

/* A server that cannot be reached or used is a missing prerequisite. Returns FALSE. */
static gboolean unusable(GError **error) {
    if (!error || g_error_matches(*error, PGLAB_ERROR, ERROR_INTERRUPTED))
        return FALSE;
    (*error)->code = ERROR_INPUT;
    return error_hint(error, "give the URL of a running server, as a user who may create a schema");
}

static gboolean run_in_schema(GError **error) {
    const StandaloneSpec *spec = standalone.spec;
    g_autoptr(Pq) pq = target_open(spec->target, error);
    if (!pq)
        return unusable(error);
    g_autofree char *schema = standalone_schema_name();
    g_autofree char *tables = spec->workload->setup_sql(schema, spec->options);
    g_autofree char *sql = g_strdup_printf("CREATE SCHEMA %s; %s", schema, tables);
    gboolean made = pq_query(pq, sql, NULL, SQL_TIMEOUT, error) ||
                    error_context(error, "cannot make a schema on %s", target_label(spec->target));
    gboolean refused = !made && pq_idle(pq);
    g_clear_pointer(&pq, pq_close);
    if (made)
        progress_say("%s for %g s on %s, in the schema %s", spec->workload->name,
                     IN_SECONDS(spec->duration), target_label(spec->target), schema);
    gboolean ran = made ? run_clients(schema, error) : unusable(error);
    /* A schema that is left behind is no reason to lose the verdict. */
    g_autoptr(GError) left = NULL;
    if (!drop_schema(schema, &left) && !refused)
        error_report(left);
    return ran;
}

static FILE *create(const char *dir, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    FILE *file = fopen(path, "we");
    if (!file)
        error_from_errno(error, "cannot write %s", path);
    return file;
}

static gboolean finish(FILE *file) {
    gboolean written = file && !ferror(file);
    return file && fclose(file) == 0 && written;
}

gboolean standalone_run(const StandaloneSpec *spec, const char *dir, GError **error) {
    g_autofree char *folder = g_build_filename(dir, TXN_FOLDER, NULL);
    g_autoptr(Pq) standby = spec->standby ? target_open(spec->standby, error) : NULL;
    if (spec->standby && !standby)
        return unusable(error);
    if (!file_make_dir(folder, error))
        return FALSE;
    standalone.spec = spec;
    standalone.operations = create(folder, "client.jsonl", error);
    standalone.final = standalone.operations ? create(dir, TXN_FINAL_FILE, error) : NULL;
    gboolean ran = standalone.final && run_in_schema(error);
    gboolean written = finish(standalone.operations);
    written &= finish(standalone.final);
    return ran && (written || error_from_errno(error, "cannot write in %s", folder));
}

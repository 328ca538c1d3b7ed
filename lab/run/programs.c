#include "lab/run/programs.h"

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/progress.h"
#include "common/sql.h"
#include "common/text.h"
#include "history/load.h"
#include "lab/agent/programs.h"
#include "stacks/program.h"

#define FIRST_SUCCESS SECONDS(60)
#define SET_UP_TIMEOUT SECONDS(3600)

/* A message takes room in the WAL and in no table. It waits for no standby. */
#define WAL_SCRIPT                               \
    "SET LOCAL synchronous_commit = local \\;\n" \
    "SELECT pg_logical_emit_message(true, 'pglab', repeat('x', :bytes));\n"
enum { WAL_MESSAGES_A_SECOND = 10 };

/* The lab's own writer must find a new primary by itself. */
#define WAL_TIMEOUTS \
    "connect_timeout=2 tcp_user_timeout=3000 keepalives_idle=1 keepalives_interval=1"

static gboolean has_programs(const LoadPlan *load) {
    return load->script || load->argv || load->wal;
}

/* pgbench reads its script before it connects, and libpq refuses this before it tries to. */
#define NO_SERVER "pglab_only_reads_the_script=1"

static gboolean check_script(const Plan *plan, GError **error) {
    const LoadPlan *load = &plan->load;
    const char *name = json_text_at(plan->workload, "script");
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {.argv = STRV(load->pgbench, "--file=-", NO_SERVER),
                        .env = STRV("LC_ALL=C"),
                        .input = load->script};
    if (!process_run(&spec, SECONDS(60), &result, error))
        return FALSE;
    if (strstr(result.err, "pglab_only_reads_the_script"))
        return TRUE;
    const char *said = g_strchomp(result.err);
    said += g_str_has_prefix(said, "pgbench: error: ") ? strlen("pgbench: error: ") : 0;
    return error_set(error, ERROR_INPUT, g_str_has_prefix(said, "-:") ? "%s%.600s" : "%s: %.600s",
                     name, said + g_str_has_prefix(said, "-:"));
}

/* Each node has a /tmp of its own, which the machine's must not cover. */
static gboolean can_be_shown(const char *folder) {
    return !g_strv_contains(STRV("/", "/tmp", "/run"), folder);
}

static gboolean expose_path(Site *site, const char *given, GError **error) {
    g_autofree char *path = g_canonicalize_filename(given, NULL);
    g_autofree char *folder =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_INPUT, "there is no %s to show to the nodes", path);
    if (!can_be_shown(folder))
        return error_set(error, ERROR_INPUT,
                         "the nodes cannot see what is directly in %s; move %s into a folder",
                         folder, path);
    site_expose(site, folder);
    return TRUE;
}

static gboolean prepare_command(Plan *plan, GError **error) {
    LoadPlan *load = &plan->load;
    Deployment *deployment = &plan->deployment;
    Arena *arena = deployment_arena(deployment);
    g_autofree char *found = g_find_program_in_path(load->argv[0]);
    if (!found) {
        error_set(error, ERROR_INPUT, "--workload: there is no program %s", load->argv[0]);
        return error_hint(error, "give one that is on PATH, or the path of an executable file");
    }
    const char *program = arena_take(arena, g_canonicalize_filename(found, NULL), g_free);
    load->argv = arena_strv(arena, program_argv(STRV(program), load->argv + 1));
    const char *here = arena_take(arena, g_get_current_dir(), g_free);
    load->directory = can_be_shown(here) ? here : "/";
    gboolean ok = expose_path(deployment->site, program, error);
    if (can_be_shown(here))
        site_expose(deployment->site, here);
    for (const char *const *word = load->argv + 1; ok && *word; word++)
        ok = !g_file_test(*word, G_FILE_TEST_IS_REGULAR) ||
             expose_path(deployment->site, *word, error);
    for (const char *const *path = load->expose; ok && *path; path++)
        ok = expose_path(deployment->site, *path, error);
    if (ok)
        program_expose(deployment, program);
    return ok;
}

gboolean programs_prepare(Plan *plan, GError **error) {
    LoadPlan *load = &plan->load;
    Deployment *deployment = &plan->deployment;
    if (load->script || load->wal || load->scale) {
        load->pgbench = arena_take(
            deployment_arena(deployment),
            program_require(deployment, deployment->bindir, "pgbench", "postgresql", error),
            g_free);
        if (!load->pgbench)
            return FALSE;
    }
    return (!load->script || check_script(plan, error)) &&
           (!load->argv || prepare_command(plan, error));
}

static gboolean keep_file(const Run *run, const char *name, const char *text, GError **error) {
    g_autofree char *folder = g_build_filename(rundir_path(run->dir), LOAD_FOLDER, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return !text || (file_make_dir(folder, error) && file_write(path, text, -1, error));
}

static gboolean run_setup(const char *setup, Node *node, const char *conninfo, GError **error) {
    g_autofree char *sql = sql_without_dump_guards(setup);
    g_autoptr(json_t) rows = node_sql(node, conninfo, sql, SET_UP_TIMEOUT, error);
    if (rows)
        return TRUE;
    if (error && (*error)->code == ERROR_FAILED)
        (*error)->code = ERROR_INPUT;
    error_context(error, "the workload's setup");
    return error_hint(error,
                      "it runs in one transaction, as an ordinary user and without psql. For a "
                      "dump, use pg_dump --no-owner --no-privileges --inserts");
}

gboolean programs_set_up(Run *run, const Instance *primary, GError **error) {
    const LoadPlan *load = &run->plan->load;
    g_autofree char *conninfo = deployment_conninfo(run->deployment->login, primary->address);
    g_autofree char *scale = g_strdup_printf("--scale=%d", load->scale);
    if (load->scale)
        progress_say("making pgbench's tables at scale %d", load->scale);
    return keep_file(run, LOAD_KEPT_SCRIPT, load->script, error) &&
           keep_file(run, LOAD_KEPT_SETUP, load->setup, error) &&
           (!load->scale ||
            program_run(primary->node,
                        STRV(load->pgbench, "--initialize", "--init-steps=tGvp", scale, conninfo),
                        SET_UP_TIMEOUT, error)) &&
           (!load->setup || run_setup(load->setup, primary->node, conninfo, error));
}

typedef struct {
    Node *node;
    Arena *arena;
    ProgramsStatus status;
} ProgramTrial;

static gboolean has_shown(gpointer data, GError **why_not) {
    ProgramTrial *trial = data;
    json_t *answer = arena_json(
        trial->arena, node_call(trial->node, OP_PROGRAMS_STATUS, NULL, SECONDS(30), why_not));
    fields_read(programs_status_fields, &trial->status, answer, trial->arena);
    return trial->status.worked || trial->status.failed;
}

/* Takes the order's commands. */
static gboolean start(Run *run, Node *node, ProgramsOrder order, GError **error) {
    g_autoptr(Arena) arena = arena_new();
    arena_json(arena, order.commands);
    ProgramTrial trial = {.node = node, .arena = arena};
    if (!node_do(node, OP_PROGRAMS_START,
                 fields_write(programs_order_fields, &order, json_object()), error))
        return FALSE;
    run_wait(run, has_shown, &trial, FIRST_SUCCESS, NULL);
    if (!run_pause(run, 0, error))
        return FALSE;
    if (trial.status.worked)
        return TRUE;
    error_set(error, ERROR_INPUT, "before any fault, the load '%s' does not work on %s: %s",
              order.name, node->name, trial.status.error ?: "it has shown no success");
    return error_hint(
        error, "%s. All that it said is in %s/" LOAD_FOLDER,
        order.speech == SPEAKS_PGBENCH
            ? "a script's tables are made by --workload-set setup=FILE.sql, or scale=N"
            : "it must print and flush a line for each success. It runs unprivileged, and "
              "--workload-set expose=DIR shows it more folders",
        rundir_path(run->dir));
}

static json_t *pgbench_command(const LoadPlan *load, const char *script, int rate,
                               const char *conninfo) {
    json_t *argv = json_pack("[o s s s o o]", json_text(load->pgbench), "--no-vacuum",
                             "--progress=" G_STRINGIFY(PGBENCH_PROGRESS_S), "--time=1000000",
                             json_sprintf("--file=%s", script), json_text(conninfo));
    if (rate)
        json_array_insert_new(argv, 1, json_sprintf("--rate=%d", rate));
    return argv;
}

static gboolean start_wal(Run *run, Node *node, const char *conninfo, GError **error) {
    const LoadPlan *load = &run->plan->load;
    const char *path = "/tmp/pglab-wal.sql";
    g_autofree char *impatient = g_strconcat(WAL_TIMEOUTS " ", conninfo, NULL);
    json_t *argv = pgbench_command(load, path, WAL_MESSAGES_A_SECOND, impatient);
    json_array_insert_new(argv, 1,
                          json_sprintf("--define=bytes=%" G_GINT64_FORMAT,
                                       load->wal / run->databases->len / WAL_MESSAGES_A_SECOND));
    g_autoptr(json_t) commands = json_pack("[o]", argv);
    return node_write_file(node, path, WAL_SCRIPT, FALSE, error) &&
           start(run, node,
                 (ProgramsOrder){"wal", json_incref(commands), NULL, "/", SPEAKS_PGBENCH}, error);
}

/* One pgbench for each client, since it connects none of its clients again. */
static gboolean start_script(Run *run, Node *node, const char *conninfo, GError **error) {
    const LoadPlan *load = &run->plan->load;
    const char *path = "/tmp/pglab-script.sql";
    guint index = 0;
    g_ptr_array_find(run->databases, node, &index);
    g_autoptr(json_t) commands = json_array();
    for (int i = 0; i < load->clients; i++) {
        json_t *argv = pgbench_command(load, path, load->rate, conninfo);
        json_array_insert_new(argv, 1, json_sprintf("--scale=%d", MAX(load->scale, 1)));
        json_array_insert_new(
            argv, 1, json_sprintf("--define=client_id=%d", (int)index * load->clients + i));
        json_array_append_new(commands, argv);
    }
    return node_write_file(node, path, load->script, FALSE, error) &&
           start(run, node,
                 (ProgramsOrder){load_rows[load->kind].name, json_incref(commands), NULL, "/",
                                 SPEAKS_PGBENCH},
                 error);
}

static gboolean start_command(Run *run, Node *node, const char *conninfo, GError **error) {
    const LoadPlan *load = &run->plan->load;
    /* Else Python would keep its lines back, and their times would be lost. */
    g_auto(GStrv) env =
        g_environ_setenv(program_environment(conninfo), "PYTHONUNBUFFERED", "1", TRUE);
    json_t *commands = json_array();
    for (int i = 0; i < load->clients; i++)
        json_array_append_new(commands, json_from_strv(load->argv));
    return start(run, node,
                 (ProgramsOrder){load_rows[load->kind].name, commands, (const char *const *)env,
                                 load->directory, SPEAKS_LINES},
                 error);
}

gboolean programs_start(Run *run, Node *node, const char *conninfo, GError **error) {
    const LoadPlan *load = &run->plan->load;
    return (!load->script || start_script(run, node, conninfo, error)) &&
           (!load->argv || start_command(run, node, conninfo, error)) &&
           (!load->wal || start_wal(run, node, conninfo, error));
}

gboolean programs_stop(Run *run, GError **error) {
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    for (guint i = 0; has_programs(&run->plan->load) && i < run->databases->len; i++)
        g_ptr_array_add(calls, node_begin(run_node(run, i), OP_PROGRAMS_STOP, NULL));
    return calls_finish(calls, SECONDS(60), error);
}

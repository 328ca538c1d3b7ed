#include "stacks/archive/archive.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/archive/certificate.h"
#include "stacks/postgres/instance.h"
#include "stacks/program.h"
#include "stacks/routes/login.h"

#define PROGRAM "pgbackrest"
#define STANZA "pglab"

/* Not on a node's disk, so that a disk fault hits only the data. */
#define FOLDER "/tmp/pgbackrest"
#define CONFIG FOLDER "/config"
#define IDENTITY FOLDER "/identity.pem"
#define OPTIONS "--config=" CONFIG, "--stanza=" STANZA

#define PATIENCE SECONDS(300)
enum { SERVER_PORT = 8432 };

gboolean archive_is_installed(void) {
    g_autofree char *program = process_find(PROGRAM);
    return program != NULL;
}

gboolean archive_plan(Deployment *deployment, GError **error) {
    Arena *arena = deployment_arena(deployment);
    if (deployment->site->kind != &site_local)
        return error_set(error, ERROR_UNSUPPORTED, "only the local site has a WAL archive");
    if (site_node(deployment->site, ARCHIVE_NODE))
        return error_set(error, ERROR_INPUT, "the name " ARCHIVE_NODE " is the WAL archive's");
    const char *program = arena_take(arena, process_find(PROGRAM) ?: g_strdup(PROGRAM), g_free);
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *start =
        g_strjoin(" ", strpbrk(program, " '\"$") ? quoted : program, OPTIONS, NULL);
    Archive archive = {.node = site_add_node(deployment->site, ARCHIVE_NODE, FALSE, FALSE),
                       .program = program,
                       .push_command = arena_printf(arena, "%s archive-push %%p", start),
                       .get_command = arena_printf(arena, "%s archive-get %%f %%p", start)};
    deployment->archive = arena_take(arena, g_memdup2(&archive, sizeof archive), g_free);
    return TRUE;
}

gboolean archive_prepare(Deployment *deployment, GError **error) {
    if (!deployment->archive)
        return TRUE;
    g_autofree char *program = program_require(deployment, NULL, PROGRAM, PROGRAM, error);
    return program && program_ask_version(deployment, PROGRAM, STRV(program, "version"), error);
}

/* `what` is "repo1" or "pg1". */
static void append_host(GString *config, const char *what, const Node *host) {
    static const char *const settings[] = {"type=tls", "config=" CONFIG, "ca-file=" IDENTITY,
                                           "cert-file=" IDENTITY, "key-file=" IDENTITY};
    g_string_append_printf(config, "%s-host=%s\n", what, host->address);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(config, "%s-host-%s\n", what, settings[i]);
}

/* On the archive's node, `source` is the instance to back up; NULL for one of its own. */
static gboolean write_config(const Deployment *deployment, Node *node, const Node *source,
                             GError **error) {
    const Node *repository = deployment->archive->node;
    g_autofree char *data = instance_data_dir(source ?: node);
    g_autofree char *superuser = conninfo_field(deployment->admin, "user");
    g_autoptr(GString) config = g_string_new(
        "[global]\nlog-level-file=off\nlock-path=" FOLDER "/lock\ncompress-type=lz4\n"
        "spool-path=" FOLDER
        "/spool\nstart-fast=y\narchive-mode-check=n\nrepo1-bundle=y\nrepo1-retention-full=1\n"
        "tls-server-address=0.0.0.0\ntls-server-auth=" STANZA "=*\ntls-server-ca-file=" IDENTITY
        "\ntls-server-cert-file=" IDENTITY "\ntls-server-key-file=" IDENTITY "\n");
    /* A push that a cut has orphaned would keep the repository's lock for half an hour. */
    g_string_append(config,
                    "tcp-keep-alive-idle=20\ntcp-keep-alive-interval=5\ntcp-keep-alive-count=3\n");
    if (node == repository)
        g_string_append_printf(config, "repo1-path=%s/repository\n", node->dir);
    else
        append_host(config, "repo1", repository);
    g_string_append_printf(
        config, "[" STANZA "]\npg1-path=%s\npg1-socket-path=/run/postgresql\npg1-user=%s\n", data,
        superuser);
    if (source)
        append_host(config, "pg1", source);
    return node_write_file(node, CONFIG, config->str, FALSE, error);
}

static gboolean listens(gpointer data, GError **why_not) {
    Node *node = data;
    g_autoptr(json_t) reach = call_finish(
        node_begin_reach(node, node->address, SERVER_PORT, SECONDS(1)), SECONDS(20), why_not);
    return reach && (json_is_true(json_at(reach, "reached")) ||
                     error_set(why_not, ERROR_FAILED, "see stack/%s-" PROGRAM ".log", node->name));
}

/* The restart policy is that of the unit in pgBackRest's guide. */
static gboolean start_server(const Archive *archive, Node *node, const char *part, GError **error) {
    NodeCommand command = {
        .argv = STRV(archive->program, "--config=" CONFIG, "server"),
        .restart = {.when = part ? RESTART_ALWAYS : RESTART_NO, .delay = SECONDS(1)}};
    return node_start_service(node, PROGRAM, part, &command, error) &&
           loop_until("pgBackRest to listen", listens, node, MILLIS(20), SECONDS(60), error);
}

gboolean archive_start(Deployment *deployment, const char *bindir, GError **error) {
    Archive *archive = deployment->archive;
    if (!archive)
        return TRUE;
    archive->bindir = arena_text(deployment_arena(deployment), bindir);
    g_autofree char *identity = certificate_new(deployment->site, STANZA, error);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_ptr_array_add(nodes, archive->node);
    gboolean ok = identity != NULL;
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = node_write_file(nodes->pdata[i], IDENTITY, identity, FALSE, error) &&
             write_config(deployment, nodes->pdata[i], NULL, error);
    return ok && start_server(archive, archive->node, ARCHIVE_NODE, error);
}

gboolean archive_back_up(Deployment *deployment, GError **error) {
    const Archive *archive = deployment->archive;
    Instance primary;
    if (!archive)
        return TRUE;
    return (claims_get_primary(deployment, &primary, error) &&
            start_server(archive, primary.node, NULL, error) &&
            write_config(deployment, archive->node, primary.node, error) &&
            program_run(archive->node, STRV(archive->program, OPTIONS, "stanza-create"), PATIENCE,
                        error) &&
            program_run(archive->node, STRV(archive->program, OPTIONS, "--type=full", "backup"),
                        PATIENCE, error) &&
            write_config(deployment, archive->node, NULL, error)) ||
           error_context(error, "the base backup");
}

typedef struct {
    const Deployment *deployment;
    gboolean ended;
} Replay;

static gboolean is_over(gpointer data, GError **why_not) {
    Replay *replay = data;
    Node *node = replay->deployment->archive->node;
    g_autoptr(json_t) service =
        node_call(node, "service_runs", json_pack("{ss}", "name", "postgres"), PATIENCE, NULL);
    replay->ended = json_is_false(json_at(service, "runs"));
    g_autoptr(json_t) rows =
        replay->ended ? NULL : instance_sql(replay->deployment, node, "SELECT 1", why_not);
    return rows || replay->ended;
}

/* Without hot standby it lets nobody in until its recovery is over. */
gboolean archive_restore(Deployment *deployment, GError **error) {
    const Archive *archive = deployment->archive;
    g_autofree char *data = instance_data_dir(archive->node);
    g_autofree char *server = g_build_filename(archive->bindir, "postgres", NULL);
    NodeCommand command = {.argv = STRV(server, "-D", data, "-c", "hot_standby=off", "-c",
                                        "archive_mode=off", "-c", "listen_addresses=0.0.0.0")};
    Replay replay = {deployment, FALSE};
    return program_run(archive->node, STRV(archive->program, OPTIONS, "restore"), PATIENCE,
                       error) &&
           node_start_service(archive->node, "postgres", NULL, &command, error) &&
           loop_until("the restored server", is_over, &replay, MILLIS(200), PATIENCE, error) &&
           (!replay.ended ||
            error_set(error, ERROR_FAILED,
                      "the restored server ended; stack/" ARCHIVE_NODE "-postgres.log says why"));
}

#include "stacks/archive/archive.h"

#include "common/error.h"
#include "common/loop.h"
#include "common/process.h"
#include "common/text.h"
#include "stacks/archive/certificate.h"
#include "stacks/postgres/instance.h"
#include "stacks/program.h"

#define PROGRAM "pgbackrest"
#define OLDEST "2.45"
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

/* The newest major that this release of pgBackRest knows, as far as the lab knows. */
static int newest_major(const char *version) {
    return strverscmp(version, "2.46") < 0   ? 15
           : strverscmp(version, "2.52") < 0 ? 16
           : strverscmp(version, "2.55") < 0 ? 17
                                             : G_MAXINT;
}

gboolean archive_prepare(Deployment *deployment, const Postgres *postgres, GError **error) {
    Archive *archive = deployment->archive;
    if (!archive)
        return TRUE;
    g_autofree char *program = program_require(deployment, NULL, PROGRAM, PROGRAM, error);
    if (!program || !program_ask_version(deployment, PROGRAM, STRV(program, "version"), error))
        return FALSE;
    const char *version = json_text_at(deployment->versions, PROGRAM);
    if (strverscmp(version, OLDEST) < 0) {
        error_set(error, ERROR_UNSUPPORTED, "pgBackRest %s is too old for a WAL archive", version);
        return error_hint(error, "install " OLDEST " or later, or add --set archive=off");
    }
    archive->postgres = postgres;
    /* What it reads of pg_control and of a WAL header has kept its place. */
    archive->forced_major = postgres->major > newest_major(version) ? newest_major(version) : 0;
    return TRUE;
}

#define IDENTITY_OF(prefix)                                                    \
    prefix "-ca-file=" IDENTITY "\n" prefix "-cert-file=" IDENTITY "\n" prefix \
           "-key-file=" IDENTITY "\n"

static gboolean write_config(const Archive *archive, Node *node, GError **error) {
    g_autofree char *data = instance_data_dir(node);
    g_autoptr(GString) config = g_string_new("[global]\nlog-level-file=off\nlock-path=" FOLDER
                                             "/lock\ncompress-type=lz4\n");
    /* A push that a cut has orphaned would keep the repository's lock for half an hour. */
    g_string_append(config,
                    "tcp-keep-alive-idle=20\ntcp-keep-alive-interval=5\ntcp-keep-alive-count=3\n");
    if (node == archive->node)
        g_string_append_printf(config,
                               "repo1-path=%s/repository\ntls-server-address=0.0.0.0\n"
                               "tls-server-auth=" STANZA "=*\n" IDENTITY_OF("tls-server"),
                               node->dir);
    else
        g_string_append_printf(config,
                               "repo1-host=%s\nrepo1-host-type=tls\nrepo1-host-config=" CONFIG
                               "\n" IDENTITY_OF("repo1-host"),
                               archive->node->address);
    g_string_append_printf(config, "[" STANZA "]\npg1-path=%s\n", data);
    if (archive->forced_major)
        g_string_append_printf(config, "pg-version-force=%d\n", archive->forced_major);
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
static gboolean start_server(const Archive *archive, GError **error) {
    Node *node = archive->node;
    NodeCommand command = {.argv = STRV(archive->program, "--config=" CONFIG, "server"),
                           .restart = {.when = RESTART_ALWAYS, .delay = SECONDS(1)}};
    return node_start_service(node, PROGRAM, ARCHIVE_NODE, &command, error) &&
           loop_until("pgBackRest to listen", listens, node, MILLIS(20), SECONDS(60), error);
}

gboolean archive_start(Deployment *deployment, GError **error) {
    const Archive *archive = deployment->archive;
    if (!archive)
        return TRUE;
    g_autofree char *identity = certificate_new(deployment->site, STANZA, error);
    g_autoptr(GPtrArray) nodes = site_databases(deployment->site);
    g_ptr_array_add(nodes, archive->node);
    gboolean ok = identity != NULL;
    for (guint i = 0; ok && i < nodes->len; i++)
        ok = node_write_file(nodes->pdata[i], IDENTITY, identity, FALSE, error) &&
             write_config(archive, nodes->pdata[i], error);
    return ok && start_server(archive, error);
}

gboolean archive_open(Deployment *deployment, GError **error) {
    const Archive *archive = deployment->archive;
    Instance primary;
    return !archive ||
           (claims_get_primary(deployment, &primary, error) &&
            program_run(primary.node,
                        STRV(archive->program, OPTIONS, "--no-online", "stanza-create"), PATIENCE,
                        error)) ||
           error_context(error, "the WAL archive");
}

/* pgBackRest's own backup refuses a server that is newer than it is. This one has no WAL of its
 * own either, and ends once the archive has that. */
gboolean archive_back_up(Deployment *deployment, GError **error) {
    const Archive *archive = deployment->archive;
    Instance primary;
    if (!archive)
        return TRUE;
    g_autofree char *program = g_build_filename(archive->postgres->bindir, "pg_basebackup", NULL);
    g_autofree char *data = instance_data_dir(archive->node);
    return (claims_get_primary(deployment, &primary, error) &&
            program_run(archive->node,
                        STRV(program, "-D", data, "-h", primary.address, "-U", INSTANCE_REPLICATOR,
                             "--checkpoint=fast", "--wal-method=none"),
                        PATIENCE, error)) ||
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
    g_autofree char *server = g_build_filename(archive->postgres->bindir, "postgres", NULL);
    g_autofree char *signal = g_build_filename(data, "recovery.signal", NULL);
    g_autofree char *get = g_strconcat("restore_command=", archive->get_command, NULL);
    NodeCommand command = {.argv =
                               STRV(server, "-D", data, "-c", get, "-c", "hot_standby=off", "-c",
                                    "archive_mode=off", "-c", "listen_addresses=0.0.0.0")};
    Replay replay = {deployment, FALSE};
    return node_write_file(archive->node, signal, "", FALSE, error) &&
           node_start_service(archive->node, "postgres", NULL, &command, error) &&
           loop_until("the restored server", is_over, &replay, MILLIS(200), PATIENCE, error) &&
           (!replay.ended ||
            error_set(error, ERROR_FAILED,
                      "the restored server ended; stack/" ARCHIVE_NODE "-postgres.log says why"));
}

#include "suite/scratch.h"

#include <fcntl.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/file.h"
#include "common/loop.h"
#include "common/mounts.h"
#include "common/process.h"
#include "common/tempdir.h"
#include "common/text.h"

#define START_TIMEOUT SECONDS(180)
enum { LOG_TAIL = 600 };

struct Scratch {
    TempDir *dir;
    char *program, *home, *log;
    char *hidden; /* the programs' prefix, if the server's user cannot get there */
    Target *target;
    GSubprocess *server;
};

static gboolean give_to_server(const char *path, GError **error) {
    return geteuid() != 0 || chown(path, POSTGRES_UID, POSTGRES_GID) == 0 ||
           error_from_errno(error, "cannot give %s to the server's user", path);
}

/* Files are written beside the server's own folder, never in it: root trusts nothing there. */
static gboolean write_private(const Scratch *scratch, const char *name, const char *text,
                              GError **error) {
    g_autofree char *path = g_build_filename(scratch->dir->path, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           give_to_server(path, error);
}

static gboolean write_certificate(const Scratch *scratch, GError **error) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const guchar *)"127.0.0.1", -1, -1, 0);
    X509_set_issuer_name(certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 30L * 24 * 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    BIO *pem = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(pem, certificate);
    PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);
    BIO_write(pem, "", 1);
    char *text = NULL;
    BIO_get_mem_data(pem, &text);
    gboolean ok = write_private(scratch, "tls.pem", text, error);
    BIO_free(pem);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok;
}

static gboolean show_programs(const char *prefix) {
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return FALSE;
    umask(022);
    int fd = open(prefix, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return mounts_open_the_way(prefix, NULL) && mounts_put_back(prefix, fd, NULL);
}

static void become_server(gpointer data) {
    const Scratch *scratch = data;
    if (scratch->hidden && !show_programs(scratch->hidden)) {
        dprintf(STDERR_FILENO,
                "the user nobody cannot reach %s: put it, or $PGLAB_CACHE, where all may enter\n",
                scratch->hidden);
        _exit(126);
    }
    postgres_drop_root(NULL);
}

static char *hidden_prefix(const Postgres *postgres) {
    g_autofree char *prefix = g_path_get_dirname(postgres->bindir);
    g_autofree char *barrier = geteuid() == 0 ? mounts_barrier(prefix) : NULL;
    return barrier ? g_steal_pointer(&prefix) : NULL;
}

static gboolean run_as_server(const Scratch *scratch, const char *const *argv, const char *input,
                              GError **error) {
    g_autofree char *said = process_output(&(ProcessSpec){.argv = argv,
                                                          .input = input,
                                                          .directory = scratch->dir->path,
                                                          .in_child = become_server,
                                                          .in_child_data = (gpointer)scratch},
                                           START_TIMEOUT, error);
    return said != NULL;
}

static gboolean configure(const Scratch *scratch, const ScratchSpec *spec, GError **error) {
    g_autoptr(GString) lines =
        g_string_new("listen_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\n");
    if (spec->tls)
        g_string_append(lines, "ssl = on\nssl_cert_file = '../tls.pem'\n"
                               "ssl_key_file = '../tls.pem'\n");
    for (const char *const *setting = spec->settings; setting && *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        g_autoptr(GString) value = g_string_new(pair[1]);
        g_string_replace(value, "\\", "\\\\", 0);
        g_string_replace(value, "'", "''", 0);
        g_string_append_printf(lines, "%s = '%s'\n", pair[0], value->str);
    }
    return (!spec->tls || write_certificate(scratch, error)) &&
           run_as_server(scratch, STRV("tee", "-a", "data/postgresql.conf"), lines->str, error);
}

static gboolean initialise(Scratch *scratch, const ScratchSpec *spec, const char *password,
                           GError **error) {
    g_autofree char *initdb = g_build_filename(spec->postgres->bindir, "initdb", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, initdb, "-D", "data", "-U", "postgres", "-A", "scram-sha-256",
                            "--pwfile=password", "--no-sync", "--no-locale", "-E", "UTF8", NULL);
    if (spec->initdb)
        g_strv_builder_addv(builder, (const char **)spec->initdb);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (chmod(scratch->dir->path, 0711) != 0 || mkdir(scratch->home, 0700) != 0)
        return error_from_errno(error, "cannot make %s", scratch->home);
    return give_to_server(scratch->home, error) &&
           write_private(scratch, "password", password, error) &&
           write_private(scratch, "log", "", error) &&
           run_as_server(scratch, (const char *const *)argv, NULL, error) &&
           configure(scratch, spec, error);
}

/* SIGQUIT, unlike SIGKILL, lets the server give back its shared memory. */
static void set_up_server(gpointer scratch) {
    setsid();
    signal(SIGPIPE, SIG_DFL);
    become_server(scratch);
    prctl(PR_SET_PDEATHSIG, SIGQUIT);
}

static gboolean has_ended(gpointer data, GError **why_not G_GNUC_UNUSED) {
    return !g_subprocess_get_identifier(((Scratch *)data)->server);
}

static gboolean is_up_or_ended(gpointer data, GError **why_not) {
    return has_ended(data, NULL) || target_wait(((Scratch *)data)->target, 0, why_not);
}

static gboolean launch(Scratch *scratch, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_MERGE);
    g_subprocess_launcher_take_stdout_fd(launcher,
                                         open(scratch->log, O_WRONLY | O_TRUNC | O_CLOEXEC));
    g_subprocess_launcher_take_stdin_fd(launcher, fcntl(scratch->dir->hold, F_DUPFD_CLOEXEC, 3));
    g_subprocess_launcher_set_cwd(launcher, scratch->dir->path);
    /* The server reads PGDATESTYLE and the like, and hands its environment to postgres_fdw. */
    g_subprocess_launcher_set_environ(launcher, (char *[]){"PATH=/usr/bin:/bin", NULL});
    g_subprocess_launcher_set_child_setup(launcher, set_up_server, scratch, NULL);
    g_clear_object(&scratch->server);
    scratch->server = g_subprocess_launcher_spawnv(
        launcher,
        STRV(scratch->program, "-D", scratch->home, "-p", target_get(scratch->target, "port")),
        error);
    if (!scratch->server || !loop_until("the scratch server", is_up_or_ended, scratch, MILLIS(25),
                                        START_TIMEOUT, error))
        return FALSE;
    if (!has_ended(scratch, NULL))
        return TRUE;
    g_autofree char *log = file_read_text(scratch->log, 1 << 20, NULL);
    size_t length = log ? strlen(g_strchomp(log)) : 0;
    return error_set(error, ERROR_FAILED, "the scratch server did not start: %s",
                     log ? log + length - MIN(length, LOG_TAIL) : "");
}

static gboolean launch_on_free_port(Scratch *scratch, const char *password, GError **error) {
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, error);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    if (!socket || !g_socket_bind(socket, any, TRUE, error))
        return FALSE;
    /* Bound but not listening, so the port stays reserved until the server has it. */
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(socket, NULL);
    g_autofree char *conninfo = g_strdup_printf(
        "host=127.0.0.1 hostaddr=127.0.0.1 port=%u user=postgres dbname=postgres password=%s "
        "sslmode=prefer gssencmode=disable channel_binding=prefer options=''",
        g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound)), password);
    g_autoptr(Target) parsed = target_parse(conninfo, error);
    if (!parsed)
        return FALSE;
    scratch->target = target_with(parsed, "hostaddr", g_getenv("PGHOSTADDR") ? "127.0.0.1" : NULL);
    return launch(scratch, error);
}

Scratch *scratch_start(const ScratchSpec *spec, GError **error) {
    TempDir *dir = tempdir_new(error);
    if (!dir)
        return NULL;
    g_autoptr(Scratch) scratch = g_new(Scratch, 1);
    *scratch = (Scratch){.dir = dir,
                         .program = g_build_filename(spec->postgres->bindir, "postgres", NULL),
                         .home = g_build_filename(dir->path, "data", NULL),
                         .log = g_build_filename(dir->path, "log", NULL),
                         .hidden = hidden_prefix(spec->postgres)};
    guchar random[20];
    RAND_bytes(random, sizeof random);
    g_autofree char *password = g_compute_checksum_for_data(G_CHECKSUM_SHA1, random, sizeof random);
    return initialise(scratch, spec, password, error) &&
                   launch_on_free_port(scratch, password, error)
               ? g_steal_pointer(&scratch)
               : NULL;
}

void scratch_free(Scratch *scratch) {
    if (scratch->server) {
        g_subprocess_send_signal(scratch->server, SIGQUIT);
        g_object_unref(scratch->server);
    }
    tempdir_free(scratch->dir);
    g_clear_pointer(&scratch->target, target_free);
    g_free(scratch->program);
    g_free(scratch->home);
    g_free(scratch->log);
    g_free(scratch->hidden);
    g_free(scratch);
}

const Target *scratch_target(const Scratch *scratch) {
    return scratch->target;
}

gboolean scratch_restart(Scratch *scratch, GError **error) {
    g_subprocess_send_signal(scratch->server, SIGINT);
    return loop_until("the scratch server to stop", has_ended, scratch, MILLIS(25), START_TIMEOUT,
                      error) &&
           launch(scratch, error);
}

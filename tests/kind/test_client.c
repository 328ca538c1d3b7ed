/* The Kubernetes client against a small TLS server on loopback, for what a real API server will not
 * do on demand: throttling, bad certificates, and each form of credential. */
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "kind/cluster.h"
#include "kube/wait.h"
#include "stacks/stack.h"
#include "tests/support/testing.h"

typedef struct {
    EVP_PKEY *key;
    X509 *certificate;
} Identity;

static Identity identity_new(int days_left) {
    Identity id = {EVP_EC_gen("P-256"), X509_new()};
    X509_NAME *name = X509_get_subject_name(id.certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const guchar *)"test", -1, -1, 0);
    X509_set_version(id.certificate, X509_VERSION_3);
    X509_set_issuer_name(id.certificate, name);
    X509_time_adj_ex(X509_getm_notBefore(id.certificate), -30, 0, NULL);
    X509_time_adj_ex(X509_getm_notAfter(id.certificate), days_left, 0, NULL);
    X509_set_pubkey(id.certificate, id.key);
    X509_EXTENSION *address = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "IP:127.0.0.1");
    X509_add_ext(id.certificate, address, -1);
    X509_EXTENSION_free(address);
    X509_sign(id.certificate, id.key, EVP_sha256());
    return id;
}

static void identity_clear(Identity *id) {
    EVP_PKEY_free(id->key);
    X509_free(id->certificate);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Identity, identity_clear)

/* Writes the certificate and its key to one file. */
static void identity_save(const Identity *id, const char *dir, const char *name) {
    FILE *file = fopen(testing_file(dir, name, ""), "w");
    PEM_write_X509(file, id->certificate);
    PEM_write_PrivateKey(file, id->key, NULL, NULL, 0, NULL, NULL);
    fclose(file);
}

/* Gives its answers in order, one to a connection, and keeps the requests. */
typedef struct {
    const char *dir;
    const char *const *answers; /* "STATUS BODY" */
    GString *requests;
    GSocket *socket;
    SSL_CTX *tls;
    GThread *thread;
    int port;
} Server;

static void read_request(SSL *tls, GString *requests) {
    size_t start = requests->len;
    size_t wanted = G_MAXSIZE;
    char chunk[4096];
    for (int got; requests->len < wanted && (got = SSL_read(tls, chunk, sizeof chunk)) > 0;) {
        g_string_append_len(requests, chunk, got);
        const char *end = strstr(requests->str + start, "\r\n\r\n");
        const char *length = strstr(requests->str + start, "Content-Length: ");
        if (end)
            wanted =
                end + 4 - requests->str + (length ? g_ascii_strtoll(length + 16, NULL, 10) : 0);
    }
    if (SSL_get0_peer_certificate(tls))
        g_string_append(requests, "(with a certificate)\n");
}

static gpointer serve(gpointer data) {
    Server *server = data;
    for (const char *const *answer = server->answers; *answer; answer++) {
        g_autoptr(GSocket) peer = g_socket_accept(server->socket, NULL, NULL);
        g_assert_nonnull(peer);
        g_unix_set_fd_nonblocking(g_socket_get_fd(peer), FALSE, NULL);
        SSL *tls = SSL_new(server->tls);
        SSL_set_fd(tls, g_socket_get_fd(peer));
        g_autofree char *reply =
            g_strdup_printf("HTTP/1.1 %.3s X\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                            *answer, strlen(*answer + 4), *answer + 4);
        if (SSL_accept(tls) == 1) {
            read_request(tls, server->requests);
            SSL_write(tls, reply, (int)strlen(reply));
        }
        SSL_free(tls);
    }
    return NULL;
}

static int accept_any(int verified G_GNUC_UNUSED, X509_STORE_CTX *store G_GNUC_UNUSED) {
    return 1;
}

static Server *server_start(const char *const *answers) {
    Server *server = g_new(Server, 1);
    *server = (Server){testing_dir(), answers, g_string_new(NULL),
                       g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL),
                       .tls = SSL_CTX_new(TLS_server_method())};
    g_auto(Identity) id = identity_new(1);
    identity_save(&id, server->dir, "ca.pem");
    SSL_CTX_use_certificate(server->tls, id.certificate);
    SSL_CTX_use_PrivateKey(server->tls, id.key);
    SSL_CTX_set_verify(server->tls, SSL_VERIFY_PEER, accept_any);
    SSL_CTX_set_num_tickets(server->tls, 0);
    g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_assert_true(g_socket_bind(server->socket, any, FALSE, NULL));
    g_assert_true(g_socket_listen(server->socket, NULL));
    g_socket_set_timeout(server->socket, 60);
    g_autoptr(GSocketAddress) bound = g_socket_get_local_address(server->socket, NULL);
    server->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    server->thread = g_thread_new("server", serve, server);
    return server;
}

/* Waits until every answer was asked for, and gives the requests. */
static char *server_finish(Server *server) {
    g_autofree Server *owned = server;
    g_thread_join(owned->thread);
    SSL_CTX_free(owned->tls);
    g_object_unref(owned->socket);
    return g_string_free(owned->requests, FALSE);
}

/* The current context leads elsewhere, and must be ignored. */
static Kube *connect_as(const Server *server, const char *cluster, const char *user,
                        GError **error) {
    g_autofree char *text = g_strdup_printf(
        "\xef\xbb\xbf"
        "current-context: production\r\n"
        "contexts:\r\n"
        "- {name: production, context: {cluster: nowhere, user: nobody}}\r\n"
        "- {name: kind-lab, context: {cluster: lab, user: me}}\r\n"
        "clusters: [{name: lab, cluster: {server: 'https://127.0.0.1:%d/', %s}}]\r\n"
        "users: [{name: me, user: {%s}}]\r\n",
        server->port, cluster ? cluster : "certificate-authority: ca.pem", user);
    g_autoptr(Yaml) file = yaml_load(testing_file(server->dir, "my café config", text), NULL);
    return kube_new(file, "kind-lab", error);
}

static void test_credentials(void) {
    static const char *const users[][2] = {
        {"token: one", "Bearer one\r\n"},
        {"tokenFile: token", "Bearer two\r\n"},
        {"client-certificate: me.pem, client-key: me.pem", "(with a certificate)"},
        {"exec: {apiVersion: v1, command: ./plugin, args: [thr], env: [{name: REST, value: ee}]}",
         "Bearer three\r\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        const char *const *answers = STRV("200 {}");
        Server *server = server_start(answers);
        g_auto(Identity) me = identity_new(1);
        identity_save(&me, server->dir, "me.pem");
        testing_file(server->dir, "token", "two\r\n");
        g_chmod(
            testing_file(server->dir, "plugin",
                         "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" | grep -q ExecCredential &&\n"
                         "printf '{\"status\": {\"token\": \"%s\"}}' \"$1$REST\"\n"),
            0700);
        g_autoptr(GError) error = NULL;
        g_autoptr(Kube) kube = connect_as(server, NULL, users[i][0], &error);
        g_assert_no_error(error);
        g_autoptr(json_t) answer = kube_get(kube, "/version", KUBE_TIMEOUT, &error);
        g_assert_no_error(error);
        g_autofree char *requests = server_finish(server);
        assert_contains(requests, "GET /version ");
        assert_contains(requests, users[i][1]);
    }
}

static void test_bad_kubeconfig(void) {
    static const char *const cases[][3] = {
        {NULL, "client-certificate: old.pem, client-key: old.pem",
         "config:6: the client certificate expired on"},
        {NULL, "client-certificate-data: AAAA", "config:6: client-certificate-data is not PEM"},
        {NULL, "tokenFile: absent", "absent"},
        {NULL, "token: \"a\\nX-Header: b\"", "more than one line"},
        {NULL, "auth-provider: {name: oidc}", "config:6: 'auth-provider' is not supported"},
        {NULL, "exec: {command: 'false'}", "the plugin false gave no credential (status 1)"},
        {"insecure-skip-tls-verify: true", "", "config:5: pglab only talks"},
        {"proxy-url: x", "", "'proxy-url' is not supported"},
    };
    Server server = {.dir = testing_dir(), .port = 1};
    g_auto(Identity) old = identity_new(-1);
    identity_save(&old, server.dir, "old.pem");
    identity_save(&old, server.dir, "ca.pem");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(connect_as(&server, cases[i][0], cases[i][1], &error));
        g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
        assert_contains(error->message, cases[i][2]);
    }
    static const char other[] = "current-context: prod\ncontexts: [{name: prod, context: {}}]";
    g_autoptr(Yaml) file = yaml_parse("config", other, strlen(other), NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(kube_new(file, "kind-lab", &error));
    assert_contains(error->message, "config:2: unknown context 'kind-lab'");
}

static void test_untrusted_server(void) {
    Server *server = server_start(STRV("200 {}"));
    g_auto(Identity) stranger = identity_new(1);
    identity_save(&stranger, server->dir, "ca.pem");
    g_autoptr(Kube) kube = connect_as(server, NULL, "token: secret", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(kube_get(kube, "/version", KUBE_TIMEOUT, &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message, "certificate");
    g_autofree char *requests = server_finish(server);
    g_assert_cmpstr(requests, ==, "");
}

static void test_retries_and_pages(void) {
    Server *server =
        server_start(STRV("429 slow down", "503 {}", "401 {}",
                          "200 {\"items\": [1, 2], \"metadata\": {\"continue\": \"a+b=\"}}",
                          "500 {}", "200 {\"items\": [3], \"metadata\": {\"continue\": \"\"}}"));

    testing_file(server->dir, "token", "stale");
    g_autoptr(Kube) kube = connect_as(server, NULL, "tokenFile: token", NULL);
    testing_file(server->dir, "token", "fresh");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) items = kube_list(kube, "/api/v1/pods?labelSelector=a", KUBE_TIMEOUT, &error);
    g_assert_no_error(error);
    g_autofree char *text = json_line(items);
    g_assert_cmpstr(text, ==, "[1,2,3]");
    g_autofree char *requests = server_finish(server);
    assert_contains(requests, "/api/v1/pods?labelSelector=a&limit=200&continue=a%2Bb%3D ");
    assert_contains(requests, "Bearer fresh");
}

static void test_apply(void) {
    Server *server = server_start(
        STRV("404 not yet established",
             "200 {\"resources\": [{\"name\": \"cats/status\", \"kind\": \"Cat\"},"
             "{\"name\": \"cats\", \"kind\": \"Cat\", \"namespaced\": true}]}",
             "201 {}", "422 {\"message\": \"admission webhook denied the request: too fluffy\"}"));
    g_autoptr(Kube) kube = connect_as(server, NULL, "", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) objects = kube_parse_manifest(
        "cats.yaml",
        "---\n# empty\n---\n{apiVersion: a.io/v1, kind: Cat, metadata: {name: ../tom}}\n"
        "---\n{apiVersion: a.io/v1, kind: Cat, metadata: {name: kit, namespace: own}}\n",
        &error);
    g_assert_false(kube_apply_all(kube, objects, "lab", &error));
    g_assert_error(error, PGLAB_ERROR, ERROR_INPUT);
    assert_contains(error->message, "cannot apply Cat kit: the API server answered 422: admission");
    g_autofree char *requests = server_finish(server);
    assert_contains(requests,
                    "PATCH /apis/a.io/v1/namespaces/lab/cats/..%2Ftom?fieldManager=pglab");
    assert_contains(requests, "PATCH /apis/a.io/v1/namespaces/own/cats/kit?");
    assert_contains(requests, "application/apply-patch+yaml");

    g_clear_error(&error);
    g_assert_null(kube_parse_manifest("bad.yaml", "\n\nkind: Cat\n", &error));
    assert_contains(error->message, "bad.yaml:3: a Kubernetes object needs");
}

static gboolean never(gpointer data G_GNUC_UNUSED, GError **why_not) {
    return error_set(why_not, ERROR_FAILED, "0 of 3 are ready");
}

static void test_failed_wait(void) {
    Server *server =
        server_start(STRV("200 {\"items\": [{\"involvedObject\": {\"name\": \"db-1\"}, \"reason\":"
                          "\"FailedScheduling\", \"message\": \"Insufficient memory\"}]}"));
    g_autoptr(Kube) kube = connect_as(server, NULL, "", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(kube_wait(kube, "lab", "the pods", never, NULL, 0, &error));
    g_assert_cmpstr(error->message, ==,
                    "waited 0 s for the pods: 0 of 3 are ready\n"
                    "  db-1: FailedScheduling: Insufficient memory");
    g_free(server_finish(server));
}

#define POD(name, host, role, phase)                                                         \
    "{\"metadata\": {\"name\": \"" name "\", \"labels\": {\"cnpg.io/instanceRole\": \"" role \
    "\"}}, \"spec\": {\"nodeName\": \"" host "\"}, \"status\": {\"phase\": \"" phase         \
    "\", \"podIP\": \"10.244.0.9\"}}"

static void test_claims(void) {
    const char *const *answers =
        STRV("503 busy", "200 {\"status\": {\"currentPrimary\": \"db-7\"}}",
             "200 {\"items\": [" POD("db-7", "n2", "primary",
                                     "Running") ", " POD("db-1", "n1", "replica", "Failed") "]}");
    Server *server = server_start(answers);
    g_autoptr(Kube) kube = connect_as(server, NULL, "token: t", NULL);
    static const char manifest[] = "{kind: Cluster, spec: {instances: 3}}";
    g_auto(Deployment) deployment = {.stack = stack_find("cnpg", NULL, NULL),
                                     .site = site_new(&site_local, NULL),
                                     .cluster = yaml_parse("c", manifest, strlen(manifest), NULL)};
    g_assert_true(deployment.stack->plan(&deployment, NULL));
    /* The kind site's state begins with its cluster. */
    KindCluster *cluster = &(KindCluster){.kube = kube};
    deployment.site->state = &cluster;
    for (guint i = 0; i < deployment.site->nodes->len; i++) {
        Node *node = deployment.site->nodes->pdata[i];
        node->host = g_strdup(node->name);
    }

    Claims claims;
    g_autoptr(GError) error = NULL;
    g_assert_false(claims_get(&deployment, &claims, &error));
    assert_contains(error->message, "answered 503");
    g_assert_true(claims_get(&deployment, &claims, NULL));
    g_assert_cmpstr(claims_primary(&claims, NULL)->node->name, ==, "n2");
    g_assert_true(claims.instances[1].primary);
    g_assert_cmpstr(claims.instances[0].address, ==, "");
    g_assert_cmpstr(claims.instances[2].address, ==, "");
    g_assert_cmpint(claims.sources[0].port, ==, 6443);
    g_free(server_finish(server));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    signal(SIGPIPE, SIG_IGN);
    /* A proxy must not capture the API server's traffic. */
    g_setenv("https_proxy", "http://127.0.0.1:1", TRUE);
    g_setenv("no_proxy", "", TRUE);
    g_test_add_func("/kind/client/credentials", test_credentials);
    g_test_add_func("/kind/client/bad-kubeconfig", test_bad_kubeconfig);
    g_test_add_func("/kind/client/untrusted-server", test_untrusted_server);
    g_test_add_func("/kind/client/retries-and-pages", test_retries_and_pages);
    g_test_add_func("/kind/client/apply", test_apply);
    g_test_add_func("/kind/client/failed-wait", test_failed_wait);
    g_test_add_func("/kind/client/claims", test_claims);
    return g_test_run();
}

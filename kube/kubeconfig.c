#include "kube/kubeconfig.h"

#include <openssl/pem.h>

#include "common/error.h"
#include "common/file.h"
#include "common/process.h"
#include "common/text.h"

enum { MAX_PEM = 1 << 20 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

static const char *text_at(const Yaml *map, const char *key) {
    const Yaml *value = yaml_get(map, key);
    return value ? value->text : NULL;
}

static guint list_length(const Yaml *list) {
    return list && list->kind == YAML_LIST ? list->count : 0;
}

/* The body of the first entry called `name` in the list of contexts, clusters or users. */
static const Yaml *find_entry(const Yaml *file, const char *what, const char *name,
                              GError **error) {
    g_autofree char *plural = g_strconcat(what, "s", NULL);
    const Yaml *list = yaml_get(file, plural);
    g_autofree const char **names = g_new0(const char *, list_length(list) + 1);
    for (guint i = 0, count = 0; i < list_length(list); i++) {
        const char *own = text_at(list->items[i], "name");
        if (own && g_str_equal(own, name)) {
            const Yaml *body = yaml_require(list->items[i], what, error);
            return body && yaml_expect(body, YAML_MAP, error) ? body : NULL;
        }
        if (own)
            names[count++] = own;
    }
    error_unknown(error, what, name, names);
    yaml_locate(list ? list : file, error);
    return NULL;
}

static const char *require_text(const Yaml *map, const char *key, GError **error) {
    const char *text = NULL;
    const Yaml *value = yaml_require(map, key, error);
    return value && yaml_text(value, &text, error) ? text : NULL;
}

static const Yaml *follow(const Yaml *file, const Yaml *context, const char *what, GError **error) {
    const char *name = require_text(context, what, error);
    return name ? find_entry(file, what, name, error) : NULL;
}

static gboolean refuse_keys(const Yaml *map, const char *const *keys, GError **error) {
    for (; *keys; keys++)
        if (yaml_get(map, *keys))
            return yaml_error(yaml_get(map, *keys), error, "'%s' is not supported", *keys) ||
                   error_hint(error, "leave out --kubeconfig, and pglab asks kind for one");
    return TRUE;
}

static gboolean check_supported(const Yaml *cluster, const Yaml *user, GError **error) {
    gboolean insecure = FALSE;
    const char *server = require_text(cluster, "server", error);
    if (!server || !yaml_bool(yaml_get(cluster, "insecure-skip-tls-verify"), &insecure, error))
        return FALSE;
    if (insecure || !g_str_has_prefix(server, "https://"))
        return yaml_error(cluster, error, "pglab only talks to an API server over verified TLS") ||
               error_hint(error, "give an https:// server and its certificate-authority, and "
                                 "remove insecure-skip-tls-verify");
    return refuse_keys(cluster, STRV("proxy-url", "tls-server-name"), error) &&
           refuse_keys(user, STRV("auth-provider", "username", "as", "as-groups", "as-uid"), error);
}

Kubeconfig *kubeconfig_select(const Yaml *file, const char *context, GError **error) {
    const Yaml *chosen = find_entry(file, "context", context, error);
    const Yaml *cluster = chosen ? follow(file, chosen, "cluster", error) : NULL;
    const Yaml *user = cluster ? follow(file, chosen, "user", error) : NULL;
    if (!user || !check_supported(cluster, user, error))
        return NULL;
    Kubeconfig *config = g_new(Kubeconfig, 1);
    *config = (Kubeconfig){g_strdup(text_at(cluster, "server")), yaml_ref(cluster), yaml_ref(user)};
    if (g_str_has_suffix(config->server, "/"))
        config->server[strlen(config->server) - 1] = '\0';
    return config;
}

void kubeconfig_free(Kubeconfig *config) {
    g_free(config->server);
    yaml_unref(config->cluster);
    yaml_unref(config->user);
    g_free(config);
}

/* A path is relative to the file that has it. */
static char *resolve(const Yaml *path) {
    g_autofree char *file = g_canonicalize_filename(path->file, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return g_canonicalize_filename(path->text, folder);
}

static gboolean read_named_file(const Yaml *map, const char *key, char **text, GError **error) {
    if (!text_at(map, key))
        return TRUE;
    g_autofree char *path = resolve(yaml_get(map, key));
    *text = file_read_text(path, MAX_PEM, error);
    return *text || yaml_locate(yaml_get(map, key), error);
}

static gboolean read_pem(const Yaml *map, const char *key, char **pem, GError **error) {
    g_autofree char *inline_key = g_strconcat(key, "-data", NULL);
    const char *encoded = text_at(map, inline_key);
    if (!encoded)
        return read_named_file(map, key, pem, error);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(encoded, &length);
    *pem = g_strndup((char *)bytes, length);
    return strstr(*pem, "-----BEGIN ") ||
           yaml_error(yaml_get(map, inline_key), error, "%s is not PEM in base64", inline_key);
}

static char **plugin_env(const Yaml *exec) {
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    const Yaml *list = yaml_get(exec, "env");
    for (guint i = 0; i < list_length(list); i++) {
        g_autofree char *entry =
            g_strjoin("=", text_at(list->items[i], "name"), text_at(list->items[i], "value"), NULL);
        if (*entry)
            g_strv_builder_add(env, entry);
    }
    g_autoptr(json_t) info = json_pack("{ss ss* s{sb}}", "kind", "ExecCredential", "apiVersion",
                                       text_at(exec, "apiVersion"), "spec", "interactive", FALSE);
    g_autofree char *line = json_line(info);
    g_autofree char *entry = g_strconcat("KUBERNETES_EXEC_INFO=", line, NULL);
    g_strv_builder_add(env, entry);
    return g_strv_builder_end(env);
}

static char **plugin_argv(const Yaml *exec, GError **error) {
    const char *command = require_text(exec, "command", error);
    if (!command)
        return NULL;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_autofree char *path = strchr(command, '/') ? resolve(yaml_get(exec, "command")) : NULL;
    g_strv_builder_add(argv, path ? path : command);
    const Yaml *args = yaml_get(exec, "args");
    for (guint i = 0; i < list_length(args); i++)
        if (args->items[i]->text)
            g_strv_builder_add(argv, args->items[i]->text);
    return g_strv_builder_end(argv);
}

static void take_answer(const json_t *answer, const char *path, char **field) {
    if (json_text_at(answer, path)) {
        g_free(*field);
        *field = g_strdup(json_text_at(answer, path));
    }
}

static gboolean run_plugin(const Yaml *exec, HttpCredentials *credentials, GError **error) {
    g_auto(GStrv) argv = plugin_argv(exec, error);
    if (!argv)
        return FALSE;
    g_auto(GStrv) env = plugin_env(exec);
    ProcessSpec spec = {.argv = (const char *const *)argv, .env = (const char *const *)env};
    g_auto(ProcessResult) result = {0};
    if (!process_run(&spec, SECONDS(60), &result, error))
        return yaml_locate(exec, error);
    /* Its standard output is never quoted: it may hold a credential. */
    g_autoptr(json_t) answer = result.status == 0 ? json_loads(result.out, 0, NULL) : NULL;
    take_answer(answer, "status.token", &credentials->token);
    take_answer(answer, "status.clientCertificateData", &credentials->certificate);
    take_answer(answer, "status.clientKeyData", &credentials->key);
    return credentials->token || credentials->certificate ||
           yaml_error(exec, error, "the plugin %s gave no credential (status %d): %s", argv[0],
                      result.status, g_strstrip(result.err));
}

static gboolean check_not_expired(const Yaml *user, const char *pem, GError **error) {
    g_autoptr(BIO) input = BIO_new_mem_buf(pem, -1);
    g_autoptr(X509) certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    if (!certificate)
        return yaml_error(user, error, "the client certificate cannot be read");
    struct tm end = {0};
    ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end);
    return X509_cmp_current_time(X509_get0_notAfter(certificate)) > 0 ||
           yaml_error(user, error, "the client certificate expired on %d-%02d-%02d",
                      end.tm_year + 1900, end.tm_mon + 1, end.tm_mday) ||
           error_hint(error, "renew it, or make a new cluster: 'pglab kind down', 'pglab kind up'");
}

gboolean kubeconfig_credentials(const Kubeconfig *config, HttpCredentials *credentials,
                                GError **error) {
    const Yaml *user = config->user;
    const Yaml *exec = yaml_get(user, "exec");
    http_credentials_clear(credentials);
    credentials->token = g_strdup(text_at(user, "token"));
    if (!read_pem(config->cluster, "certificate-authority", &credentials->authority, error) ||
        !read_pem(user, "client-certificate", &credentials->certificate, error) ||
        !read_pem(user, "client-key", &credentials->key, error) ||
        (!credentials->token && !read_named_file(user, "tokenFile", &credentials->token, error)) ||
        (exec && exec->kind == YAML_MAP && !run_plugin(exec, credentials, error)))
        return FALSE;
    if (credentials->token && strpbrk(g_strstrip(credentials->token), "\r\n"))
        return yaml_error(user, error, "the token has more than one line");
    return !credentials->certificate || check_not_expired(user, credentials->certificate, error);
}

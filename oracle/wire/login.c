#include "oracle/wire/login.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <sys/socket.h>

#include "common/error.h"

enum { AUTH_OK = 0, AUTH_PLAIN = 3, AUTH_MD5 = 5 };
enum { SASL_START = 10, SASL_CONTINUE = 11, SASL_FINAL = 12 };
enum { KEY_BYTES = SHA256_DIGEST_LENGTH, MAX_ITERATIONS = 10000000 };

struct Endpoint {
    struct sockaddr_storage address;
    socklen_t address_size;
    char *host, *user, *password, *options;
    SSL_CTX *tls;
    X509 *certificate;
    char *salting; /* the salt and the rounds that gave `salted`, which is slow to make */
    guint8 salted[KEY_BYTES];
};

typedef struct {
    char *nonce;
    char *verifier; /* what the server must end with */
} Scram;

Endpoint *endpoint_like(PGconn *conn) {
    Endpoint *endpoint = g_new0(Endpoint, 1);
    endpoint->address_size = sizeof endpoint->address;
    getpeername(PQsocket(conn), (struct sockaddr *)&endpoint->address, &endpoint->address_size);
    endpoint->host = g_strdup(PQhost(conn));
    endpoint->user = g_strdup(PQuser(conn));
    endpoint->password = g_strdup(PQpass(conn));
    endpoint->options = g_strdup(PQoptions(conn));
    SSL *tls = PQsslInUse(conn) ? PQsslStruct(conn, "OpenSSL") : NULL;
    if (tls) {
        endpoint->tls = SSL_CTX_new(TLS_client_method());
        endpoint->certificate = SSL_get1_peer_certificate(tls);
        if (SSL_get_certificate(tls)) {
            SSL_CTX_use_certificate(endpoint->tls, SSL_get_certificate(tls));
            SSL_CTX_use_PrivateKey(endpoint->tls, SSL_get_privatekey(tls));
        }
    }
    return endpoint;
}

void endpoint_free(Endpoint *endpoint) {
    g_free(endpoint->host);
    g_free(endpoint->user);
    g_free(endpoint->password);
    g_free(endpoint->options);
    g_free(endpoint->salting);
    SSL_CTX_free(endpoint->tls);
    X509_free(endpoint->certificate);
    g_free(endpoint);
}

const char *endpoint_password(const Endpoint *endpoint) {
    return endpoint->password;
}

static gboolean secure(const Endpoint *endpoint, Channel *channel, Micros deadline,
                       GError **error) {
    SSL *tls = SSL_new(endpoint->tls);
    if (!g_hostname_is_ip_address(endpoint->host))
        SSL_set_tlsext_host_name(tls, endpoint->host);
    if (!channel_start_tls(channel, tls, deadline, error))
        return FALSE;
    const X509 *met = SSL_get0_peer_certificate(tls);
    return (met && endpoint->certificate && X509_cmp(met, endpoint->certificate) == 0) ||
           error_set(error, ERROR_FAILED, "the server's certificate has changed during the run");
}

Channel *endpoint_dial(const Endpoint *endpoint, Micros deadline, GError **error) {
    int fd = socket(endpoint->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        error_from_errno(error, "cannot make a socket");
        return NULL;
    }
    g_autoptr(Channel) channel = channel_adopt(fd);
    if (connect(fd, (const struct sockaddr *)&endpoint->address, endpoint->address_size) &&
        errno != EINPROGRESS) {
        error_from_errno(error, "cannot connect");
        return NULL;
    }
    return !endpoint->tls || secure(endpoint, channel, deadline, error) ? g_steal_pointer(&channel)
                                                                        : NULL;
}

json_t *endpoint_startup(const Endpoint *endpoint, const json_t *startup, const char *database) {
    json_t *copy = json_deep_copy(startup);
    json_t *parameters = json_array_get(copy, 2);
    json_object_set_new(parameters, "user", json_text(endpoint->user));
    json_object_set_new(parameters, "database", json_text(database));
    const char *own = json_text_at(parameters, "options");
    if (endpoint->options && *endpoint->options)
        json_object_set_new(parameters, "options",
                            json_sprintf("%s %s", endpoint->options, own ? own : ""));
    return copy;
}

static void reply(Channel *channel, const void *bytes, size_t length) {
    channel_send(channel, &(Message){'p', bytes, length});
}

static void reply_md5(const Endpoint *endpoint, Channel *channel, const guint8 *salt) {
    g_autofree char *both = g_strconcat(endpoint->password, endpoint->user, NULL);
    g_autofree char *stored = g_compute_checksum_for_string(G_CHECKSUM_MD5, both, -1);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(sum, (const guint8 *)stored, -1);
    g_checksum_update(sum, salt, 4);
    g_autofree char *text = g_strconcat("md5", g_checksum_get_string(sum), NULL);
    reply(channel, text, strlen(text) + 1);
}

static void scram_start(Scram *scram, Channel *channel) {
    static const char mechanism[] = "SCRAM-SHA-256";
    g_free(scram->nonce);
    scram->nonce = g_uuid_string_random();
    g_autoptr(GString) body = g_string_new(NULL);
    g_string_set_size(body, sizeof mechanism + 4);
    g_string_append_printf(body, "n,,n=,r=%s", scram->nonce);
    memcpy(body->str, mechanism, sizeof mechanism);
    number_put((guint8 *)body->str + sizeof mechanism, body->len - sizeof mechanism - 4, 4);
    reply(channel, body->str, body->len);
}

static void sign(const guint8 *key, const char *text, guint8 *signature) {
    HMAC(EVP_sha256(), key, KEY_BYTES, (const guint8 *)text, strlen(text), signature, NULL);
}

static void salt_password(Endpoint *endpoint, const char *salt_text, int rounds) {
    g_autofree char *salting = g_strdup_printf("%s %d", salt_text, rounds);
    if (g_strcmp0(salting, endpoint->salting) == 0)
        return;
    size_t salt_length = 0;
    g_autofree guint8 *salt = g_base64_decode(salt_text, &salt_length);
    g_autofree char *normal = g_utf8_normalize(endpoint->password, -1, G_NORMALIZE_NFKC);
    PKCS5_PBKDF2_HMAC(normal ? normal : endpoint->password, -1, salt, (int)salt_length, rounds,
                      EVP_sha256(), KEY_BYTES, endpoint->salted);
    g_free(endpoint->salting);
    endpoint->salting = g_steal_pointer(&salting);
}

static gboolean scram_prove(Endpoint *endpoint, Scram *scram, Channel *channel,
                            const char *challenge) {
    g_auto(GStrv) parts = g_strsplit(challenge, ",", 4);
    gint64 rounds = 0;
    if (!scram->nonce || g_strv_length(parts) < 3 || !g_str_has_prefix(parts[0], "r=") ||
        !g_str_has_prefix(parts[0] + 2, scram->nonce) || !g_str_has_prefix(parts[1], "s=") ||
        !g_str_has_prefix(parts[2], "i=") ||
        !g_ascii_string_to_signed(parts[2] + 2, 10, 1, MAX_ITERATIONS, &rounds, NULL))
        return FALSE;
    salt_password(endpoint, parts[1] + 2, (int)rounds);
    g_autofree char *signed_text =
        g_strdup_printf("n=,r=%s,%s,c=biws,%s", scram->nonce, challenge, parts[0]);
    guint8 key[KEY_BYTES], stored[KEY_BYTES], signature[KEY_BYTES];
    sign(endpoint->salted, "Client Key", key);
    sign(SHA256(key, KEY_BYTES, stored), signed_text, signature);
    for (size_t i = 0; i < KEY_BYTES; i++)
        key[i] ^= signature[i];
    g_autofree char *proof = g_base64_encode(key, KEY_BYTES);
    g_autofree char *final = g_strdup_printf("c=biws,%s,p=%s", parts[0], proof);
    reply(channel, final, strlen(final));
    sign(endpoint->salted, "Server Key", key);
    sign(key, signed_text, signature);
    g_free(scram->verifier);
    scram->verifier = g_base64_encode(signature, KEY_BYTES);
    return TRUE;
}

static gboolean answer(Endpoint *endpoint, Scram *scram, Channel *channel, const Message *demand,
                       GError **error) {
    Cursor cursor = cursor_on(demand);
    guint32 method = cursor_number(&cursor, 4);
    g_autofree char *text = g_strndup((const char *)cursor.at, cursor.end - cursor.at);
    gboolean sound = !cursor.overrun;
    if (method == AUTH_PLAIN)
        reply(channel, endpoint->password, strlen(endpoint->password) + 1);
    else if (method == AUTH_MD5 && demand->length == 8)
        reply_md5(endpoint, channel, cursor.at);
    else if (method == SASL_START)
        scram_start(scram, channel);
    else if (method == SASL_CONTINUE)
        sound = scram_prove(endpoint, scram, channel, text);
    else if (method == SASL_FINAL)
        sound = g_str_has_prefix(text, "v=") && g_strcmp0(text + 2, scram->verifier) == 0;
    else if (method != AUTH_OK)
        return error_set(error, ERROR_FAILED,
                         "authentication method %u is not one of trust, password, md5 and SCRAM",
                         method);
    return sound || error_set(error, ERROR_FAILED, "malformed message: Authentication %u", method);
}

gboolean endpoint_login(Endpoint *endpoint, Channel *channel, Message *next, Micros deadline,
                        GError **error) {
    Scram scram = {0};
    gboolean sound = channel_read(channel, next, deadline, error);
    while (sound && next->type == 'R')
        sound = answer(endpoint, &scram, channel, next, error) &&
                channel_read(channel, next, deadline, error);
    g_free(scram.nonce);
    g_free(scram.verifier);
    return sound;
}

#include "common/http.h"

#include <curl/curl.h>
#include <gio/gio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.h"
#include "common/loop.h"

enum { MAX_BODY = 64 << 20, CONNECT_SECONDS = 5, STALL_SECONDS = 60 };

struct Http {
    GQueue idle; /* of CURL, each with its open connection */
};

/* Belongs to its task, which outlives a caller that was interrupted. */
struct HttpTransfer {
    Http *http;
    HttpDone done; /* NULL once it is forgotten */
    gpointer data;
    CURL *curl;
    struct curl_slist *headers;
    GString *body;
    int lines_left;
    gboolean has_enough;
    CURLcode code;
    char detail[CURL_ERROR_SIZE];
};

void http_credentials_clear(HttpCredentials *credentials) {
    g_clear_pointer(&credentials->authority, g_free);
    g_clear_pointer(&credentials->certificate, g_free);
    g_clear_pointer(&credentials->key, g_free);
    g_clear_pointer(&credentials->token, g_free);
}

void http_reply_clear(HttpReply *reply) {
    g_clear_pointer(&reply->body, g_free);
}

Http *http_new(void) {
    return g_new0(Http, 1);
}

void http_free(Http *http) {
    g_queue_clear_full(&http->idle, curl_easy_cleanup);
    g_free(http);
}

static void transfer_free(gpointer data) {
    HttpTransfer *transfer = data;
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    g_string_free(transfer->body, TRUE);
    g_free(transfer);
}

static size_t on_data(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *data) {
    HttpTransfer *transfer = data;
    if (transfer->body->len + count > MAX_BODY)
        return 0;
    g_string_append_len(transfer->body, bytes, count);
    for (size_t i = 0; transfer->lines_left && i < count; i++)
        transfer->has_enough = bytes[i] == '\n' && --transfer->lines_left == 0;
    return transfer->has_enough ? 0 : count;
}

static void add_header(HttpTransfer *transfer, const char *start, const char *value) {
    g_autofree char *header = value ? g_strconcat(start, value, NULL) : NULL;
    if (header)
        transfer->headers = curl_slist_append(transfer->headers, header);
}

static void set_pem(CURL *curl, CURLoption option, char *pem) {
    if (pem)
        curl_easy_setopt(curl, option, (&(struct curl_blob){pem, strlen(pem), CURL_BLOB_COPY}));
}

/* Before 7.77, curl takes an authority only from a file. It reuses a connection if that file's name
 * is the same, so each authority keeps its own for good. */
static const char *file_of_authority(const char *pem) {
    static GHashTable *files;
    files = files ?: g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(files, pem)) {
        int fd = memfd_create("authority", MFD_CLOEXEC);
        if (write(fd, pem, strlen(pem)) < 0)
            g_error("cannot keep a certificate: %s", g_strerror(errno));
        g_hash_table_insert(files, g_strdup(pem), g_strdup_printf("/proc/self/fd/%d", fd));
    }
    return g_hash_table_lookup(files, pem);
}

static void set_credentials(HttpTransfer *transfer, const HttpCredentials *credentials) {
    CURL *curl = transfer->curl;
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    if (credentials->authority) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, file_of_authority(credentials->authority));
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    set_pem(curl, CURLOPT_SSLCERT_BLOB, credentials->certificate);
    set_pem(curl, CURLOPT_SSLKEY_BLOB, credentials->key);
    add_header(transfer, "Authorization: Bearer ", credentials->token);
}

static void set_public(CURL *curl) {
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)CURLPROTO_HTTPS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
}

static HttpTransfer *transfer_new(Http *http, const HttpRequest *request) {
    HttpTransfer *transfer = g_new0(HttpTransfer, 1);
    CURL *curl = http->idle.length ? g_queue_pop_head(&http->idle) : curl_easy_init();
    transfer->curl = curl;
    transfer->body = g_string_new(NULL);
    transfer->lines_left = request->lines;
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "pglab/" PGLAB_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MAX(request->timeout / 1000, 1));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (request->body)
        curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, request->body);
    add_header(transfer, "Content-Type: ", request->content_type);
    if (request->credentials)
        set_credentials(transfer, request->credentials);
    else
        set_public(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    return transfer;
}

static void perform(GTask *task, gpointer source G_GNUC_UNUSED, gpointer data,
                    GCancellable *cancel G_GNUC_UNUSED) {
    HttpTransfer *transfer = data;
    transfer->code = curl_easy_perform(transfer->curl);
    g_task_return_boolean(task, TRUE);
}

static gboolean fail(const HttpTransfer *transfer, GError **error) {
    ErrorKind kind = ERROR_FAILED;
    if (transfer->code == CURLE_OPERATION_TIMEDOUT)
        kind = ERROR_TIMEOUT;
    if (transfer->code == CURLE_PEER_FAILED_VERIFICATION ||
        transfer->code == CURLE_SSL_CERTPROBLEM || transfer->code == CURLE_SSL_CACERT_BADFILE)
        kind = ERROR_INPUT;
    if (transfer->code == CURLE_WRITE_ERROR)
        return error_set(error, kind, "the answer is larger than %d MiB", MAX_BODY >> 20);
    return error_set(error, kind, "%s",
                     *transfer->detail ? transfer->detail : curl_easy_strerror(transfer->code));
}

static void on_end(GObject *source G_GNUC_UNUSED, GAsyncResult *task G_GNUC_UNUSED, gpointer data) {
    HttpTransfer *transfer = data;
    if (!transfer->done)
        return;
    if (transfer->code != CURLE_OK && !transfer->has_enough) {
        g_autoptr(GError) error = NULL;
        fail(transfer, &error);
        transfer->done(NULL, error, transfer->data);
        return;
    }
    HttpReply reply = {.body = transfer->body->str, .length = transfer->body->len};
    curl_off_t pause = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &pause);
    reply.retry_after = SECONDS(CLAMP(pause, 0, 60));
    curl_easy_reset(transfer->curl);
    g_queue_push_head(&transfer->http->idle, g_steal_pointer(&transfer->curl));
    transfer->done(&reply, NULL, transfer->data);
}

HttpTransfer *http_begin(Http *http, const HttpRequest *request, HttpDone done, gpointer data) {
    HttpTransfer *transfer = transfer_new(http, request);
    transfer->http = http;
    transfer->done = done;
    transfer->data = data;
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_end, transfer);
    g_task_set_task_data(task, transfer, transfer_free);
    g_task_run_in_thread(task, perform);
    return transfer;
}

void http_forget(HttpTransfer *transfer) {
    transfer->done = NULL;
}

typedef struct {
    HttpReply *reply;
    GError *error;
    gboolean ended;
} AwaitedReply;

static void keep_reply(const HttpReply *reply, const GError *error, gpointer data) {
    AwaitedReply *awaited = data;
    awaited->ended = TRUE;
    if (reply)
        *awaited->reply = (HttpReply){reply->status, g_memdup2(reply->body, reply->length + 1),
                                      reply->retry_after, reply->length};
    else
        awaited->error = g_error_copy(error);
}

gboolean http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error) {
    AwaitedReply awaited = {.reply = reply};
    HttpTransfer *transfer = http_begin(http, request, keep_reply, &awaited);
    if (!loop_wait(&awaited.ended, request->timeout + SECONDS(5), error)) {
        http_forget(transfer);
        return FALSE;
    }
    if (!awaited.error)
        return TRUE;
    g_propagate_error(error, awaited.error);
    return FALSE;
}

char *http_download(const char *url, GError **error) {
    g_autoptr(Http) http = http_new();
    g_auto(HttpReply) reply = {0};
    if (http_send(http, &(HttpRequest){"GET", url, .timeout = SECONDS(120)}, &reply, error) &&
        (reply.status == 200 || error_set(error, ERROR_INPUT, "HTTP status %ld", reply.status)))
        return g_steal_pointer(&reply.body);
    error_context(error, "cannot download %s", url);
    return NULL;
}

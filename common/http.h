/* HTTP requests with libcurl, each on a thread of its own so that the main loop goes on. */
#pragma once

#include "common/clock.h"

/* Whom to trust and who we are. Each may be NULL; certificates and the key are PEM. */
typedef struct {
    char *authority, *certificate, *key;
    char *token;
} HttpCredentials;

void http_credentials_clear(HttpCredentials *credentials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpCredentials, http_credentials_clear)

typedef struct {
    const char *method, *url;
    const char *content_type, *body;
    /* With these, no proxy is used and no redirect followed. NULL for a public download. */
    const HttpCredentials *credentials;
    Micros timeout;
    int lines; /* if not 0, the answer is a stream, and ends for us after so many lines */
} HttpRequest;

typedef struct {
    long status;
    char *body;
    Micros retry_after; /* 0 unless the server asked for a pause */
    size_t length;      /* of the body */
} HttpReply;

void http_reply_clear(HttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpReply, http_reply_clear)

/* Keeps connections open between requests, of which several may be under way. */
typedef struct Http Http;
Http *http_new(void);
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* Any status is a success. A certificate that does not verify is ERROR_INPUT. */
gboolean http_send(Http *http, const HttpRequest *request, HttpReply *reply, GError **error);

/* The same without waiting. `done` is called once, from the loop, with a borrowed reply, or with
 * NULL and an error. Until then, http_forget takes the request back. */
typedef struct HttpTransfer HttpTransfer;
typedef void (*HttpDone)(const HttpReply *reply, const GError *error, gpointer data);
HttpTransfer *http_begin(Http *http, const HttpRequest *request, HttpDone done, gpointer data);
void http_forget(HttpTransfer *transfer);

/* The body at a public address; NULL unless the status is 200. */
char *http_download(const char *url, GError **error);

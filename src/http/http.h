/* HTTP through libcurl, with the one retry policy.
 *
 * Time-outs, broken connections, 5xx and both of GitHub's rate limits are tried again, at most six
 * times and within the request's budget. Redirects are followed here, and the token stays with the
 * origin that it was meant for. Messages never show a URL's query, which may be a signature.
 * Proxies come from https_proxy, http_proxy and no_proxy. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strmap.h"

enum {
    HTTP_BODY_MAX = 32 * 1024 * 1024
};

/* Keeps connections open between requests. All zeros is ready for use. One thread at a time. */
struct http {
    const char *ca_file; /* else $SSL_CERT_FILE, $CURL_CA_BUNDLE, or the system's */
    void *handle;
};

struct http_reply {
    long status;           /* 0 when none came */
    struct strmap headers; /* names in lower case */
    struct buf body;       /* empty where a sink took it */
    double wait;           /* seconds that a rate limit asks for, else 0 */
    bool maybe_applied;    /* an attempt that failed may have taken effect all the same */
};

/* A part of a file, read with pread() anew for each attempt. */
struct http_source {
    int fd;
    off_t offset;
    off_t length;
};

/* Takes the body of a 2xx reply. `start` comes first, and again when a retry starts over from the
 * first byte. Returning -1 ends the request with that error. */
struct http_sink {
    int (*start)(void *context, const struct http_reply *reply, struct error *err);
    int (*write)(void *context, const void *bytes, size_t length, struct error *err);
    void *context;
};

/* Finds out whether a request whose reply was lost has taken effect: 1 if so, 0 if not, or -1. It
 * may send requests of its own. `err` is never NULL. */
struct http_retry_check {
    int (*ask)(void *context, struct error *err);
    void *context;
};

/* Borrows everything. */
struct http_request {
    const char *method; /* NULL for GET */
    const char *url;
    const char *token;          /* sent as a bearer token; may be NULL */
    const char *const *headers; /* "Name: value", ending with NULL; may be NULL */
    const char *body;           /* bytes to send, or else */
    size_t body_length;         /* 0 means that `body` is a string */
    const struct http_source *source;
    const struct http_sink *sink;
    /* Seconds for all attempts and waits. With a source or a sink they start anew whenever bytes
     * move, so a transfer may take as long as it needs. */
    double budget;
    /* Doing it twice would harm: it is repeated only where it surely had no effect. */
    bool once;
    struct http_retry_check took_effect; /* for such a request; may be all zeros */
};

/* Replaces `reply`, which is all zeros or valid. Returns 0 for any status that trying again would
 * not change, 4xx too, and 1, with no reply, where `took_effect` said so. Else fails: with
 * ERROR_STOPPED when signals_count() changed, and with ERROR_LATER when it may work later. */
int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
              struct error *err);
void http_reply_clear(struct http_reply *reply);
void http_clear(struct http *http);

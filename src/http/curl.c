#include "http/curl.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "config.h"

enum {
    HEADERS_MAX = 256,
    BUFFER_SIZE = 512 * 1024,
    /* GitHub itself abandons a request after 10 s. */
    SILENCE_SECONDS = 20,
    STREAM_SILENCE_SECONDS = 60,
};

struct exchange {
    struct curl_request *transfer;
    struct error *err;
    bool failed; /* a callback gave up, and has filled `err` */
    bool sink_started;
    off_t uploaded;
    curl_off_t moved;
    double moved_at;
};

static bool streams(const struct http_request *request)
{
    return request->source || request->sink;
}

static int give_up(struct exchange *exchange)
{
    exchange->failed = true;
    return -1;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    struct http_reply *reply = exchange->transfer->reply;
    AUTO_FREE char *line = xstrndup(bytes, size * count);
    char *colon = strchr(line, ':');

    /* A proxy's reply, or an interim one, comes before the one that counts. */
    if (text_starts(line, "HTTP/")) {
        strmap_clear(&reply->headers);
        reply->status = strtol(line + strcspn(line, " "), NULL, 10);
    } else if (colon && reply->headers.count < HEADERS_MAX) {
        *colon = '\0';
        for (char *c = line; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        strmap_set(&reply->headers, line, text_trim(colon + 1));
    }
    return size * count;
}

static bool goes_to_sink(const struct curl_request *transfer)
{
    return transfer->request->sink && transfer->reply->status / 100 == 2;
}

static int start_sink(struct exchange *exchange)
{
    const struct http_sink *sink = exchange->transfer->request->sink;

    if (exchange->sink_started)
        return 0;
    exchange->sink_started = true;
    if (sink->start && sink->start(sink->context, exchange->transfer->reply, exchange->err) < 0)
        return give_up(exchange);
    return 0;
}

static int store_body(struct exchange *exchange, const char *bytes, size_t length)
{
    const struct http_sink *sink = exchange->transfer->request->sink;
    struct buf *body = &exchange->transfer->reply->body;

    if (goes_to_sink(exchange->transfer)) {
        if (start_sink(exchange) < 0 ||
            sink->write(sink->context, bytes, length, exchange->err) < 0)
            return give_up(exchange);
        return 0;
    }
    if (length > HTTP_BODY_MAX - body->length) {
        fail_as(exchange->err, ERROR_TOO_LARGE, "the reply is larger than %d MiB",
                HTTP_BODY_MAX >> 20);
        return give_up(exchange);
    }
    buf_add(body, bytes, length);
    return 0;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    return store_body(context, bytes, size * count) < 0 ? 0 : size * count;
}

static size_t give_body(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    const struct http_source *source = exchange->transfer->request->source;
    size_t left = (size_t)(source->length - exchange->uploaded);
    size_t wanted = size * count < left ? size * count : left;
    ssize_t got =
        TEMP_FAILURE_RETRY(pread(source->fd, bytes, wanted, source->offset + exchange->uploaded));

    if (got < 0 || (got == 0 && wanted > 0)) {
        fail(exchange->err, "cannot read the file: %s",
             got < 0 ? strerror(errno) : "it has shrunk");
        give_up(exchange);
        return CURL_READFUNC_ABORT;
    }
    exchange->uploaded += got;
    return (size_t)got;
}

/* libcurl starts over when a connection that it had kept turns out to be closed. */
static int rewind_body(void *context, curl_off_t offset, int whence)
{
    struct exchange *exchange = context;

    if (whence != SEEK_SET)
        return CURL_SEEKFUNC_CANTSEEK;
    exchange->uploaded = (off_t)offset;
    return CURL_SEEKFUNC_OK;
}

static int watch_progress(void *context, curl_off_t down_total, curl_off_t down,
                          curl_off_t up_total, curl_off_t up)
{
    struct exchange *exchange = context;
    struct curl_request *transfer = exchange->transfer;
    bool streaming = streams(transfer->request);
    double now = clock_now();

    (void)down_total;
    (void)up_total;
    if (signals_count() != transfer->signals) {
        fail_as(exchange->err, ERROR_STOPPED, "interrupted");
        return give_up(exchange);
    }
    if (down + up != exchange->moved) {
        exchange->moved = down + up;
        exchange->moved_at = now;
        if (streaming)
            transfer->deadline = now + transfer->request->budget;
    }
    if (now > transfer->deadline ||
        now - exchange->moved_at > (streaming ? STREAM_SILENCE_SECONDS : SILENCE_SECONDS)) {
        fail_as(exchange->err, ERROR_LATER, "no answer for %s",
                duration_text(now - exchange->moved_at).text);
        return give_up(exchange);
    }
    return 0;
}

static int keep_from_children(void *context, curl_socket_t socket, curlsocktype purpose)
{
    (void)context;
    (void)purpose;
    return fcntl(socket, F_SETFD, FD_CLOEXEC) < 0 ? CURL_SOCKOPT_ERROR : CURL_SOCKOPT_OK;
}

static struct curl_slist *make_headers(const struct http_request *request)
{
    /* Waiting for "100 Continue" would cost a round trip for each upload. */
    struct curl_slist *list = must(curl_slist_append(NULL, "Expect:"));

    for (const char *const *header = request->headers; header && *header; header++)
        list = must(curl_slist_append(list, *header));
    if (request->token) {
        AUTO_FREE char *header = xasprintf("Authorization: Bearer %s", request->token);

        list = must(curl_slist_append(list, header));
        explicit_bzero(header, strlen(header));
    }
    return list;
}

static void set_body(CURL *curl, const struct http_request *request, struct exchange *exchange)
{
    const char *method = text_or(request->method, "GET");
    const char *body = request->body ? request->body : "";

    if (request->source) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->source->length);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_body);
        curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, rewind_body);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, exchange);
    } else if (request->body || !(text_same(method, "GET") || text_same(method, "DELETE"))) {
        size_t length = request->body_length ? request->body_length : strlen(body);

        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
}

/* The libcurl of the portable tarball does not know where this host keeps its certificates. */
static const char *host_ca_file(void)
{
#ifdef PORTABLE
    static const char *const bundles[] = {
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL 8 and 9 */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* RHEL 10, Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    };

    for (size_t i = 0; i < COUNT_OF(bundles); i++)
        if (access(bundles[i], R_OK) == 0)
            return bundles[i];
    return "/etc/ssl/certs/ca-certificates.crt";
#else
    return NULL;
#endif
}

static void set_options(CURL *curl, const struct http *http, struct exchange *exchange)
{
    const struct http_request *request = exchange->transfer->request;
    const char *ca_file =
        text_or(http->ca_file, text_or(getenv("SSL_CERT_FILE"), getenv("CURL_CA_BUNDLE")));
    double left = exchange->transfer->deadline - clock_now();

    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, watch_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, keep_from_children);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* When a kept connection dies without a reply, libcurl silently sends the request again. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)request->once);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Or a time-out would wait for a name server that does not answer. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    ca_file = text_or(ca_file, host_ca_file());
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, ca_file);
    }
    if (streams(request)) {
        curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    } else {
        curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
        curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(1000 * fmin(fmax(left, 0.001), 86400)));
    }
    set_body(curl, request, exchange);
}

static int explain(CURL *curl, CURLcode code, const char *words, struct error *err)
{
    AUTO_FREE char *cause = text_inert(text_or(words, curl_easy_strerror(code)), 300);
    long proxy_status = 0;

    curl_easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status / 100 == 4)
        return fail(err, "the proxy refuses with HTTP %ld; check https_proxy", proxy_status);
    if (code == CURLE_SSL_CACERT)
        return fail(err, "%s; name a private CA in the site file's github.ca-file", cause);
    /* The first of these is the same as the one above from libcurl 7.62 on. */
    if (code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE &&
        code != CURLE_URL_MALFORMAT && code != CURLE_UNSUPPORTED_PROTOCOL)
        return fail_as(err, ERROR_LATER, "%s", cause);
    return fail(err, "%s", cause);
}

static CURL *prepare_handle(struct http *http)
{
    /* The first one starts libcurl and its TLS library, which most commands never need. */
    if (!http->handle)
        http->handle = must(curl_easy_init());
    return http->handle;
}

int curl_request_run(struct http *http, struct curl_request *transfer, struct error *err)
{
    struct exchange exchange = {.transfer = transfer, .err = err, .moved_at = clock_now()};
    struct curl_slist *headers = make_headers(transfer->request);
    CURL *curl = prepare_handle(http);
    char words[CURL_ERROR_SIZE] = "";
    long request_size = 0;
    CURLcode code;

    set_options(curl, http, &exchange);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, words);
    code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &request_size);
    transfer->sent = request_size > 0;
    if (code == CURLE_OK && goes_to_sink(transfer))
        start_sink(&exchange);
    if (code != CURLE_OK && !exchange.failed)
        explain(curl, code, words, err);
    curl_easy_reset(curl);
    curl_slist_free_all(headers);
    return code != CURLE_OK || exchange.failed ? -1 : 0;
}

double http_parse_date(const char *text)
{
    time_t date = text ? curl_getdate(text, NULL) : -1;

    return date < 0 ? NAN : (double)date;
}

void http_clear(struct http *http)
{
    if (http->handle)
        curl_easy_cleanup(http->handle);
    http->handle = NULL;
}

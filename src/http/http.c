#include "http/http.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "http/curl.h"
#include "http/url.h"

enum {
    ATTEMPTS_MAX = 6,
    REDIRECTS_MAX = 5,
    RATE_LIMIT_SECONDS = 60,
};

static void reply_empty(struct http_reply *reply)
{
    bool maybe_applied = reply->maybe_applied;

    http_reply_clear(reply);
    reply->maybe_applied = maybe_applied;
}

void http_reply_clear(struct http_reply *reply)
{
    strmap_clear(&reply->headers);
    buf_clear(&reply->body);
    *reply = (struct http_reply){0};
}

static int check_request(const struct http_request *request, struct error *err)
{
    AUTO_FREE char *origin = url_origin(request->url);

    if (!origin)
        return fail(err, "the address is no plain http or https URL");
    if (request->token && strpbrk(request->token, "\r\n"))
        return fail(err, "the token has a line break in it");
    for (const char *const *header = request->headers; header && *header; header++)
        if (strpbrk(*header, "\r\n"))
            return fail(err, "a header has a line break in it");
    return 0;
}

static bool is_redirect(long status)
{
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

static char *redirect_target(const char *from, const char *location, struct error *err)
{
    AUTO_FREE char *origin = url_origin(from);
    bool relative = location[0] == '/' && location[1] != '/';
    AUTO_FREE char *target = xasprintf("%s%s", relative ? origin : "", location);
    AUTO_FREE char *target_origin = url_origin(target);

    if (!target_origin)
        fail(err, "redirected to something that is no plain http or https URL");
    else if (text_starts(origin, "https:") && !text_starts(target_origin, "https:"))
        fail(err, "redirected from https to http");
    else
        return STEAL(target);
    return NULL;
}

/* Always from the first URL, since a signed one that it leads to is good for a minute only. */
static int attempt(struct http *http, const struct http_request *request,
                   struct curl_request *transfer, struct error *err)
{
    struct http_reply *reply = transfer->reply;
    struct http_request hop = *request;
    AUTO_FREE char *url = NULL;

    for (int redirects = 0; redirects <= REDIRECTS_MAX; redirects++) {
        const char *location;
        int status;

        reply_empty(reply);
        transfer->request = &hop;
        status = curl_request_run(http, transfer, err);
        transfer->request = NULL;
        location = strmap_get(&reply->headers, "location");
        if (status < 0 || !is_redirect(reply->status) || !location)
            return status;
        replace(&url, redirect_target(hop.url, location, err));
        if (!url)
            return -1;
        hop.url = url;
        if (!url_same_origin(url, request->url))
            hop.token = NULL;
        if (reply->status == 303) {
            hop.method = hop.body = NULL;
            hop.source = NULL;
        }
    }
    return fail(err, "more than %d redirects", REDIRECTS_MAX);
}

/* Seconds to wait, or 0 if the reply is not about a rate limit. */
static double rate_limit_wait(const struct http_reply *reply)
{
    long retry_after = text_count(strmap_get(&reply->headers, "retry-after"));
    long reset = text_count(strmap_get(&reply->headers, "x-ratelimit-reset"));
    double date = http_parse_date(strmap_get(&reply->headers, "date"));

    if (reply->status != 403 && reply->status != 429)
        return 0;
    if (retry_after != UNKNOWN)
        return fmax((double)retry_after, 1);
    if (text_same(strmap_get(&reply->headers, "x-ratelimit-remaining"), "0") && reset != UNKNOWN)
        return fmax((double)reset - (isnan(date) ? clock_wall() : date), 1);
    if (reply->status == 429 || strcasestr(buf_text(&reply->body), "rate limit"))
        return RATE_LIMIT_SECONDS;
    return 0;
}

/* Makes a failure of each reply that is worth another try. */
static int check_temporary_failure(struct curl_request *transfer, struct error *err)
{
    struct http_reply *reply = transfer->reply;

    reply->wait = rate_limit_wait(reply);
    if (reply->wait > 0) {
        transfer->sent = false;
        return fail_as(err, ERROR_LATER, "rate limit reached for the next %s",
                       duration_text(reply->wait).text);
    }
    if (reply->status == 408 || (reply->status / 100 == 5 && reply->status != 501))
        return fail_as(err, ERROR_LATER, "HTTP %ld", reply->status);
    return 0;
}

static int pause_until(double when, int signals, struct error *err)
{
    while (signals_count() == signals && clock_now() < when)
        clock_sleep(fmin(when - clock_now(), 0.1));
    return signals_count() == signals ? 0 : fail_as(err, ERROR_STOPPED, "interrupted");
}

static int send_and_retry(struct http *http, const struct http_request *request,
                          struct http_reply *reply, struct error *err)
{
    struct curl_request transfer = {
        .reply = reply, .deadline = clock_now() + request->budget, .signals = signals_count()};
    double pause = 0.2;

    if (request->budget <= 0)
        return fail_as(err, ERROR_LATER, "no time is left");
    for (int attempts = 1;; attempts++) {
        /* The spread keeps many processes from coming back all at once. */
        double spread = 1 + fmod(clock_now() * 1000, 1) / 4;
        double next;

        if (attempt(http, request, &transfer, err) == 0 &&
            check_temporary_failure(&transfer, err) == 0)
            return 0;
        reply->maybe_applied |= transfer.sent;
        if (err->kind != ERROR_LATER)
            return -1;
        next = clock_now() + fmax(reply->wait, pause * spread);
        if (attempts == ATTEMPTS_MAX || next >= transfer.deadline ||
            (request->once && reply->maybe_applied && !request->took_effect.ask))
            return -1;
        if (pause_until(next, transfer.signals, err) < 0)
            return -1;
        pause *= 3;
        if (request->once && reply->maybe_applied) {
            int applied = request->took_effect.ask(request->took_effect.context, err);

            if (applied != 0)
                return applied;
            if (clock_now() >= transfer.deadline)
                return fail_kind(err, ERROR_LATER);
        }
    }
}

int http_send(struct http *http, const struct http_request *request, struct http_reply *reply,
              struct error *err)
{
    AUTO_FREE char *shown = NULL;
    struct error why;
    int status;

    http_reply_clear(reply);
    if (check_request(request, err) < 0)
        return -1;
    shown = url_shown(request->url);
    status = send_and_retry(http, request, reply, &why);
    if (status >= 0)
        return status;
    fail_context(&why, "%s %s", text_or(request->method, "GET"), shown);
    return fail_from(err, &why);
}

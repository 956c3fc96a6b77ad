#include "github/client.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/signals.h"
#include "base/text.h"
#include "github/cached.h"
#include "http/curl.h"
#include "http/json.h"
#include "http/url.h"

enum {
    DEFAULT_BUDGET = 30,
    PAGES_MAX = 1000,
    APP_TOKEN_SECONDS = 3600,
    RENEWAL_MARGIN = 600,
    FRESH_TOKEN_SECONDS = 6,
};

int client_open(struct client *client, const struct site *site, const char *repository,
                struct error *err)
{
    const struct github_settings *settings = &site->github;

    *client = (struct client){.budget = DEFAULT_BUDGET, .http.ca_file = settings->ca_file};
    repository = text_or(repository, text_or(getenv("GITHUB_REPOSITORY"), NULL));
    if (!repository)
        return fail(err, "cannot tell the repository on GitHub; set GITHUB_REPOSITORY=OWNER/NAME");
    if (!repository_is_valid(repository)) {
        AUTO_FREE char *shown = text_inert(repository, 200);

        return fail(err, "'%s' is no repository on GitHub; write it as OWNER/NAME", shown);
    }
    client->repository = xstrdup(repository);
    if (address_find(settings, &client->api_url, &client->server_url, err) < 0)
        return -1;
    credentials_find(&client->credentials,
                     address_takes_credentials(settings, client->api_url) ? settings : NULL);
    return 0;
}

void client_clear(struct client *client)
{
    free(client->api_url);
    free(client->server_url);
    free(client->repository);
    credentials_forget(&client->credentials);
    http_clear(&client->http);
    *client = (struct client){0};
}

void call_clear(struct call *call)
{
    json_release(&call->body);
    json_release(&call->json);
    http_reply_clear(&call->reply);
}

static char *refusal_cure(const struct client *client, const struct http_reply *reply)
{
    const char *needed = strmap_get(&reply->headers, "x-accepted-github-permissions");
    const struct credentials *credentials = &client->credentials;

    if (credentials->kind == CREDENTIALS_NONE && reply->status >= 401 && reply->status <= 404)
        return xstrdup("; there is no token: set GITHUB_TOKEN, or github in the site file");
    if (reply->status == 401 && credentials->kind == CREDENTIALS_APP)
        return xasprintf("; check github.app-id, the key in '%s' and this host's clock",
                         credentials->source);
    if (reply->status == 401)
        return xasprintf("; the token in '%s' is wrong or has expired", credentials->source);
    if (reply->status == 403 && needed && *needed)
        return xasprintf("; the token needs %s", needed);
    return xstrdup("");
}

static enum error_kind refusal_kind(long status)
{
    if (status == 401 || status == 403)
        return ERROR_DENIED;
    return status == 404 || status == 410 ? ERROR_MISSING : ERROR_OTHER;
}

static int refuse(const struct client *client, const struct call *call, const char *url,
                  struct error *err)
{
    long status = call->reply.status;
    const json_t *first = json_array_get(json_at(call->json, "errors"), 0);
    const char *detail = text_or(json_text_at(first, "message"), json_string_value(first));
    AUTO_FREE char *cure = refusal_cure(client, &call->reply);
    AUTO_FREE char *words =
        xasprintf("%.300s%s%.300s%s", text_or(json_text_at(call->json, "message"), "refused"),
                  detail ? ": " : "", text_or(detail, ""), cure);
    AUTO_FREE char *inert = text_inert(words, 1000);
    AUTO_FREE char *shown = url_shown(url);

    return fail_as(err, refusal_kind(status), "%s %s: HTTP %ld: %s", text_or(call->method, "GET"),
                   shown, status, inert);
}

static int send_call(struct client *client, struct call *call, const char *url, const char *token,
                     const char *etag, struct error *err)
{
    AUTO_FREE char *body = call->body ? must(json_dumps(call->body, JSON_COMPACT)) : NULL;
    AUTO_FREE char *bearer = xstrdup(token); /* `took_effect` may renew the client's */
    AUTO(strv) struct strv headers = {0};
    struct http_request request = {.method = call->method,
                                   .url = url,
                                   .token = bearer,
                                   .body = body,
                                   .sink = call->sink,
                                   .budget = client->budget,
                                   .once = call->once,
                                   .took_effect = call->took_effect};
    double limited = client->limited_until - clock_now();
    int status;

    strv_push_all(&headers, "Accept: application/vnd.github+json, application/json",
                  "X-GitHub-Api-Version: 2022-11-28", NULL);
    if (body)
        strv_push(&headers, "Content-Type: application/json");
    if (etag)
        strv_pushf(&headers, "If-None-Match: %s", etag);
    request.headers = (const char *const *)headers.items;
    if (client->deadline > 0)
        request.budget = fmin(request.budget, client->deadline - clock_now());
    if (limited > 0 && limited >= request.budget)
        return fail_as(err, ERROR_LATER, "GitHub's rate limit is reached for the next %s",
                       duration_text(limited).text);
    status = http_send(&client->http, &request, &call->reply, err);
    if (call->reply.wait > 0)
        client->limited_until = clock_now() + call->reply.wait;
    return status;
}

static int call_with(struct client *client, struct call *call, const char *url, const char *token,
                     struct error *err)
{
    AUTO(cached) struct cached cached = {0};
    struct http_reply *reply = &call->reply;
    bool unchanged;
    int status;

    json_release(&call->json);
    if (call->cache)
        cached_load(&cached, call->cache, url);
    status = send_call(client, call, url, token, cached.etag, err);
    if (status != 0)
        return status < 0 ? -1 : 0;
    unchanged = reply->status == 304 && cached.etag;
    if (unchanged) {
        buf_puts(&reply->body, cached.body);
        /* A full last page can gain a next one without changing. */
        if (!strmap_get(&reply->headers, "link"))
            strmap_set(&reply->headers, "link", cached.link);
    }
    call->json = json_loadb(buf_text(&reply->body), reply->body.length, JSON_ALLOW_NUL, NULL);
    if (reply->status / 100 != 2 && !unchanged)
        return refuse(client, call, url, err);
    if (!call->json && reply->body.length > 0) {
        AUTO_FREE char *shown = url_shown(url);

        if (unchanged)
            dir_remove(cached.path, NULL);
        reply->maybe_applied = true;
        return fail_as(err, ERROR_LATER, "the reply from %s is no JSON", shown);
    }
    if (call->cache && !unchanged)
        cached_store(&cached, call->cache, reply);
    return 0;
}

/* By the server's clock alone, as ours may be off. */
static double token_lifetime(const struct call *call)
{
    double left = clock_parse(json_text_at(call->json, "expires_at")) -
                  http_parse_date(strmap_get(&call->reply.headers, "date"));

    return isnan(left) ? APP_TOKEN_SECONDS : left;
}

static int renew_app_token(struct client *client, struct error *err)
{
    struct credentials *credentials = &client->credentials;
    AUTO_FREE char *jwt = credentials_app_jwt(credentials, clock_wall(), err);
    AUTO_FREE char *url =
        xasprintf("%s/repos/%s/installation", client->api_url, client->repository);
    AUTO(call) struct call find = {0};
    AUTO(call) struct call ask = {.method = "POST"};
    struct error why;

    if (!jwt)
        return fail_kind(err, ERROR_DENIED);
    if (call_with(client, &find, url, jwt, &why) < 0) {
        if (why.kind != ERROR_MISSING)
            return fail_from(err, &why);
        return fail_as(err, ERROR_DENIED, "App %s is not installed on %s", credentials->app_id,
                       client->repository);
    }
    replace(&url, xasprintf("%s/app/installations/%ld/access_tokens", client->api_url,
                            json_count_at(find.json, "id")));
    if (call_with(client, &ask, url, jwt, err) < 0)
        return -1;
    if (!text_or(json_text_at(ask.json, "token"), NULL))
        return fail(err, "GitHub's reply to App %s holds no token", credentials->app_id);
    credentials_forget(credentials);
    credentials->token = xstrdup(json_text_at(ask.json, "token"));
    credentials->made_at = clock_now();
    credentials->renew_at = clock_now() + token_lifetime(&ask) - RENEWAL_MARGIN;
    return 0;
}

int client_token(struct client *client, const char **token, struct error *err)
{
    struct credentials *credentials = &client->credentials;

    if (credentials->kind == CREDENTIALS_APP) {
        if ((!credentials->token || clock_now() >= credentials->renew_at) &&
            renew_app_token(client, err) < 0)
            return -1;
    } else if (credentials->kind != CREDENTIALS_NONE && !credentials->token &&
               credentials_read(credentials, err) < 0) {
        return fail_kind(err, ERROR_DENIED);
    }
    *token = credentials->token;
    return 0;
}

/* GitHub may refuse an App's new token for a few seconds, until all its servers know of it. */
static bool awaits_fresh_token(const struct client *client, const struct call *call)
{
    const struct credentials *credentials = &client->credentials;

    return call->reply.status == 401 && credentials->kind == CREDENTIALS_APP &&
           clock_now() < credentials->made_at + FRESH_TOKEN_SECONDS &&
           (client->deadline == 0 || clock_now() + 1 < client->deadline);
}

static int call_once(struct client *client, struct call *call, const char *url, struct error *err)
{
    int signals = signals_count();
    const char *token = NULL;

    http_reply_clear(&call->reply);
    if (client_token(client, &token, err) < 0)
        return -1;
    while (call_with(client, call, url, token, err) < 0) {
        if (!awaits_fresh_token(client, call))
            return -1;
        clock_sleep(1);
        if (signals != signals_count())
            return fail_as(err, ERROR_STOPPED, "interrupted");
        if (client_token(client, &token, err) < 0)
            return -1;
    }
    return 0;
}

static int call_url(struct client *client, struct call *call, const char *url, struct error *err)
{
    bool had_token = client->credentials.token != NULL;

    if (call_once(client, call, url, err) == 0)
        return 0;
    if (call->reply.status != 401 || !had_token ||
        client->credentials.kind == CREDENTIALS_ENVIRONMENT)
        return -1;
    /* The file may have a new token by now, and an App can get one. */
    credentials_forget(&client->credentials);
    return call_once(client, call, url, err);
}

__attribute__((format(printf, 2, 0))) static char *make_url(const struct client *client,
                                                            const char *format, va_list args)
{
    AUTO_FREE char *path = xvasprintf(format, args);

    if (path[0] == '/')
        return xasprintf("%s%s", client->api_url, path);
    return xasprintf("%s/repos/%s%s%s", client->api_url, client->repository, path[0] ? "/" : "",
                     path);
}

int client_call(struct client *client, struct call *call, struct error *err, const char *format,
                ...)
{
    AUTO_FREE char *url = NULL;
    va_list args;

    va_start(args, format);
    url = make_url(client, format, args);
    va_end(args);
    client->writes += call->method != NULL;
    return call_url(client, call, url, err);
}

/* Replaces the URL with that of the next page, or with NULL. */
static int list_page(struct client *client, const struct listing *listing, char **url,
                     struct error *err)
{
    AUTO(call) struct call call = {.cache = listing->cache};
    AUTO_FREE char *shown = url_shown(*url);
    json_t *items;
    json_t *item;
    size_t i;

    if (call_url(client, &call, *url, err) < 0)
        return -1;
    items = listing->key ? json_at(call.json, listing->key) : call.json;
    if (items ? !json_is_array(items) : !json_is_object(call.json))
        return fail(err, "the reply from %s is no list", shown);
    replace(url, NULL);
    json_array_foreach (items, i, item) {
        int status = listing->each(listing->context, item, err);

        if (status != 0)
            return status < 0 ? -1 : 0;
    }
    *url = url_next_link(strmap_get(&call.reply.headers, "link"));
    if (*url && !url_same_origin(*url, client->api_url))
        return fail(err, "the next page after %s is on another host", shown);
    return 0;
}

int client_list(struct client *client, const struct listing *listing, struct error *err,
                const char *format, ...)
{
    AUTO_FREE char *url = NULL;
    va_list args;

    va_start(args, format);
    url = make_url(client, format, args);
    va_end(args);
    /* The second is Gitea's name for it. */
    replace(&url, xasprintf("%s%cper_page=100&limit=100", url, strchr(url, '?') ? '&' : '?'));
    for (int pages = 0; url; pages++) {
        if (pages == PAGES_MAX)
            return fail_as(err, ERROR_TOO_LARGE, "a list from GitHub has more than %d pages",
                           PAGES_MAX);
        if (list_page(client, listing, &url, err) < 0)
            return -1;
    }
    return 0;
}

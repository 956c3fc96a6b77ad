#include "artifact/service.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/json.h"
#include "http/url.h"

enum {
    VERSION_ZIPPED = 4,
    VERSION_UNZIPPED = 7,
    BUDGET_SECONDS = 45,
    /* An upload can do without the list. */
    LIST_BUDGET_SECONDS = 5,
    DAY_SECONDS = 24 * 60 * 60
};

/* A call of one of the service's methods. */
struct exchange {
    json_t *request;
    json_t *answer;
    struct http_reply reply;
};

static void exchange_clear(struct exchange *exchange)
{
    json_release(&exchange->request);
    json_release(&exchange->answer);
    http_reply_clear(&exchange->reply);
}

/* The middle part of a JSON Web Token, or NULL. */
static json_t *token_claims(const char *token)
{
    AUTO(buf) struct buf base64 = {0};
    const char *dot = strchr(token, '.');

    for (const char *at = dot ? dot + 1 : ""; *at && *at != '.'; at++)
        buf_putc(&base64, (char)(*at == '-' ? '+' : *at == '_' ? '/' : *at));
    while (base64.length % 4)
        buf_putc(&base64, '=');

    AUTO_FREE char *text = xcalloc(base64.length + 1, 1);
    if (EVP_DecodeBlock((unsigned char *)text, (const unsigned char *)buf_text(&base64),
                        (int)base64.length) < 0)
        return NULL;
    return json_loads(text, 0, NULL);
}

static int read_ids(struct artifact_service *service, struct error *err)
{
    AUTO_JSON json_t *claims = token_claims(service->token);
    AUTO(strv) struct strv scopes = {0};

    strv_split(&scopes, text_or(json_text_at(claims, "scp"), ""), " ");
    for (size_t i = 0; i < scopes.count; i++) {
        AUTO(strv) struct strv parts = {0};

        strv_split(&parts, scopes.items[i], ":");
        if (parts.count == 3 && text_same(parts.items[0], "Actions.Results")) {
            service->run_id = xstrdup(parts.items[1]);
            service->job_id = xstrdup(parts.items[2]);
            return 0;
        }
    }
    return fail(err, "ACTIONS_RUNTIME_TOKEN does not say which workflow run it is for");
}

int artifact_service_open(struct artifact_service *service, const char *ca_file, struct error *err)
{
    const char *url = text_or(getenv("ACTIONS_RESULTS_URL"), NULL);

    service->http.ca_file = ca_file;
    service->token = text_or(getenv("ACTIONS_RUNTIME_TOKEN"), NULL);
    if (!service->token)
        return fail(err, "only an action can upload an artifact, and ACTIONS_RUNTIME_TOKEN is not "
                         "set: use slurm-ci's action, or give the 'archive' output of a 'run:' "
                         "step to actions/upload-artifact");
    if (!url)
        return fail(err, "ACTIONS_RESULTS_URL is not set, as on an Enterprise Server: give the "
                         "'archive' output to the actions/upload-artifact that this server takes");
    service->origin = url_origin(url);
    if (!service->origin)
        return fail(err, "ACTIONS_RESULTS_URL is no http or https URL");
    return read_ids(service, err);
}

void artifact_service_clear(struct artifact_service *service)
{
    http_clear(&service->http);
    free(service->origin);
    free(service->run_id);
    free(service->job_id);
    *service = (struct artifact_service){0};
}

void artifact_draft_clear(struct artifact_draft *draft)
{
    free(draft->name);
    free(draft->url);
}

static json_t *request_with(const char *key, const char *name)
{
    json_t *request = must(json_object());

    json_set_text(request, key, name);
    return request;
}

/* GitHub spells the keys of an answer in one way, Gitea and act in the other. */
static const char *key_in(const json_t *answer, const char *snake, const char *camel)
{
    return json_at(answer, snake) ? snake : camel;
}

static int fail_refused(const struct exchange *exchange, const char *method, struct error *err)
{
    const char *words = text_or(json_text_at(exchange->answer, "msg"),
                                text_or(buf_text(&exchange->reply.body), "no reason given"));

    if (strstr(words, "insufficient usage"))
        return fail(err, "the account's storage for artifacts is full: delete some, or keep them "
                         "for less time; GitHub counts again every 6 to 12 hours");
    return fail(err, "%s: HTTP %ld: %.300s%s", method, exchange->reply.status, words,
                exchange->reply.status == 401 ? "; the token ends with its workflow job" : "");
}

static int ask(struct artifact_service *service, const char *method, struct exchange *exchange,
               struct error *err)
{
    json_set_text(exchange->request, "workflow_run_backend_id", service->run_id);
    json_set_text(exchange->request, "workflow_job_run_backend_id", service->job_id);

    AUTO_FREE char *body = must(json_dumps(exchange->request, JSON_COMPACT));
    AUTO_FREE char *url = xasprintf("%s/twirp/github.actions.results.api.v1.ArtifactService/%s",
                                    service->origin, method);
    struct http_request request = {
        .method = "POST",
        .url = url,
        .token = service->token,
        .headers = (const char *[]){"Content-Type: application/json", NULL},
        .body = body,
        .budget = text_same(method, "ListArtifacts") ? LIST_BUDGET_SECONDS : BUDGET_SECONDS,
    };
    struct error why;

    if (http_send(&service->http, &request, &exchange->reply, &why) < 0 &&
        (why.kind == ERROR_STOPPED || !exchange->reply.body.length))
        return fail_from(err, &why);
    exchange->answer = json_loads(buf_text(&exchange->reply.body), 0, NULL);
    if (exchange->reply.status / 100 != 2 || !json_is_object(exchange->answer))
        return fail_refused(exchange, method, err);
    return 0;
}

/* The id of the finished artifact of that name, or UNKNOWN. Fills `err` if the list failed. */
static long find(struct artifact_service *service, const char *name, struct error *err)
{
    AUTO(exchange) struct exchange exchange = {.request = request_with("name_filter", name)};
    json_t *item;
    size_t i;

    if (ask(service, "ListArtifacts", &exchange, err) < 0)
        return UNKNOWN;
    json_array_foreach (json_at(exchange.answer, "artifacts"), i, item)
        if (text_same(json_text_at(item, "name"), name))
            return json_count_at(item, key_in(item, "database_id", "databaseId"));
    return UNKNOWN;
}

static void set_expiry(json_t *request, long retention)
{
    long most_days = text_count(getenv("GITHUB_RETENTION_DAYS"));

    if (most_days > 0 && retention / DAY_SECONDS >= most_days)
        retention = most_days * DAY_SECONDS;

    AUTO_FREE char *expiry = clock_format(clock_wall() + (double)retention);
    json_set_text(request, "expires_at", expiry);
}

int artifact_service_create(struct artifact_service *service, struct artifact_draft *draft,
                            long retention, struct error *err)
{
    AUTO(exchange) struct exchange exchange = {.request = request_with("name", draft->name)};
    struct error why = {0};

    json_object_set_new(exchange.request, "version",
                        json_integer(draft->type ? VERSION_UNZIPPED : VERSION_ZIPPED));
    if (draft->type)
        json_set_text(exchange.request, "mime_type", draft->type);
    if (retention != UNKNOWN)
        set_expiry(exchange.request, retention);
    /* GitHub refuses a name that is taken, but Gitea and act write over it. */
    if (find(service, draft->name, &why) != UNKNOWN)
        return 0;
    if (why.kind == ERROR_STOPPED)
        return fail_as(err, ERROR_STOPPED, "interrupted");
    if (ask(service, "CreateArtifact", &exchange, err) < 0)
        return exchange.reply.status == 409 ? 0 : -1;

    const json_t *answer = exchange.answer;
    draft->url =
        xstrdup(json_text_at(answer, key_in(answer, "signed_upload_url", "signedUploadUrl")));
    if (!draft->url || !json_is_true(json_at(answer, "ok")))
        return fail(err, "CreateArtifact: the answer has no address to upload to");
    return 1;
}

/* Azure wants ids of one length. */
static char *block_id(long index)
{
    AUTO_FREE char *plain = xasprintf("block-%06ld", index);
    char *id = xcalloc(2, strlen(plain));

    EVP_EncodeBlock((unsigned char *)id, (unsigned char *)plain, (int)strlen(plain));
    return id;
}

/* The signature in the URL is the credential: the token must not come along. */
static int put(struct artifact_service *service, const char *url, const char *query,
               struct http_request request, struct error *err)
{
    AUTO_FREE char *target = xasprintf("%s%c%s", url, strchr(url, '?') ? '&' : '?', query);
    AUTO_FREE char *shown = url_shown(url);
    AUTO(http_reply) struct http_reply reply = {0};

    request.method = "PUT";
    request.url = target;
    request.budget = BUDGET_SECONDS;
    if (http_send(&service->http, &request, &reply, err) < 0)
        return -1;
    if (reply.status / 100 != 2)
        return fail(err, "PUT %s: HTTP %ld: %s", shown, reply.status,
                    text_or(strmap_get(&reply.headers, "x-ms-error-code"), "refused"));
    return 0;
}

int artifact_service_put(struct artifact_service *service, struct artifact_draft *draft,
                         struct http_request content, struct error *err)
{
    AUTO_FREE char *id = block_id(draft->blocks++);
    AUTO_FREE char *escaped = url_escape(id);
    AUTO_FREE char *query = xasprintf("comp=block&blockid=%s", escaped);

    content.headers = (const char *[]){"Content-Type: application/octet-stream", NULL};
    return put(service, draft->url, query, content, err);
}

static int put_block_list(struct artifact_service *service, const struct artifact_draft *draft,
                          struct error *err)
{
    AUTO_FREE char *type =
        xasprintf("x-ms-blob-content-type: %s", text_or(draft->type, "application/zip"));
    const char *headers[] = {"Content-Type: application/xml", type, NULL};
    AUTO(buf) struct buf xml = {0};

    buf_puts(&xml, "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (long i = 0; i < draft->blocks; i++) {
        AUTO_FREE char *id = block_id(i);

        buf_printf(&xml, "<Latest>%s</Latest>", id);
    }
    buf_puts(&xml, "</BlockList>");
    return put(service, draft->url, "comp=blocklist",
               (struct http_request){.headers = headers, .body = xml.data}, err);
}

long artifact_service_finish(struct artifact_service *service, const struct artifact_draft *draft,
                             long bytes, const char *digest, struct error *err)
{
    AUTO(exchange) struct exchange exchange = {.request = request_with("name", draft->name)};
    AUTO_FREE char *size = xasprintf("%ld", bytes);
    struct error why;

    json_set_text(exchange.request, "size", size);
    json_set_text(exchange.request, "hash", digest);
    if (put_block_list(service, draft, err) < 0)
        return -1;
    /* A repeated request is refused where the first took effect and only its answer was lost. */
    if (ask(service, "FinalizeArtifact", &exchange, &why) < 0) {
        fail_from(err, &why);
        if (why.kind == ERROR_STOPPED || !exchange.reply.maybe_applied ||
            exchange.reply.status / 100 != 4)
            return -1;
        return find(service, draft->name, NULL);
    }

    long id = json_count_at(exchange.answer, key_in(exchange.answer, "artifact_id", "artifactId"));
    if (id == UNKNOWN || !json_is_true(json_at(exchange.answer, "ok")))
        return fail(err, "FinalizeArtifact: the artifact was not accepted");
    return id;
}

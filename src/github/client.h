/* GitHub's REST API for one repository. Gitea answers the same calls.
 *
 * Credentials are GITHUB_TOKEN, else GH_TOKEN, else the site file's token-file, else its App. */
#pragma once

#include <jansson.h>

#include "github/address.h"
#include "github/credentials.h"
#include "http/http.h"
#include "plan/site.h"

struct client {
    char *api_url;        /* without a final '/', as is */
    char *server_url;     /* the one for browsers and git */
    char *repository;     /* OWNER/NAME */
    double budget;        /* seconds for each request; starts as 30 */
    double deadline;      /* by clock_now(), for all requests together; 0 for none */
    double limited_until; /* when a rate limit that we ran into ends */
    long writes;          /* how many calls of other methods than GET it has made */
    struct credentials credentials;
    struct http http;
};

/* Reads no file and asks nothing. Having no credentials is no error: see credentials.kind. A NULL
 * repository means $GITHUB_REPOSITORY. Borrows the site. */
int client_open(struct client *client, const struct site *site, const char *repository,
                struct error *err);
/* Accepts all zeros. */
void client_clear(struct client *client);

/* A token that is good for some minutes at least, as for git. It is NULL without credentials, and
 * lasts until the next call on this client. */
int client_token(struct client *client, const char **token, struct error *err);

struct call {
    const char *method; /* NULL for GET */
    json_t *body;       /* owned; may be NULL */
    /* See struct http_request. Where `took_effect` says so, the call succeeds without `json`. */
    bool once;
    struct http_retry_check took_effect;
    /* A folder, made on demand, that keeps each URL's latest reply with its ETag, so that a GET is
     * conditional. Its files may be deleted at any time. */
    const char *cache;
    const struct http_sink *sink; /* takes the body instead of `json` */

    /* Filled by client_call(), also when it fails. */
    struct http_reply reply;
    json_t *json; /* NULL for an empty reply; after a 304, the cache's */
};

/* The path is below the repository ("pulls/7", or "" for itself), or below the API's root where it
 * starts with '/'. Text in it needs url_escape(). Any status but 2xx is an error in GitHub's words,
 * with a cure where we know one. Its kind is ERROR_DENIED (401, 403, or unusable credentials),
 * ERROR_MISSING (404, 410), or that of http_send(). */
int client_call(struct client *client, struct call *call, struct error *err, const char *format,
                ...) PRINTF_LIKE(4);
void call_clear(struct call *call);

struct listing {
    const char *key;   /* the member that holds a page's items; NULL where the page is an array */
    const char *cache; /* as in struct call */
    /* Takes each item, which it borrows. Returns 0 to go on, 1 to stop, or -1 to fail. */
    int (*each)(void *context, json_t *item, struct error *err);
    void *context;
};

/* GETs every page, adding the page size to the path's query. Refuses more than 1000 pages. */
int client_list(struct client *client, const struct listing *listing, struct error *err,
                const char *format, ...) PRINTF_LIKE(4);

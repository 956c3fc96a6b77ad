#include "github/address.h"

#include <string.h>

#include "base/text.h"
#include "http/url.h"

#define PUBLIC_SERVER "https://github.com"
#define PUBLIC_API "https://api.github.com"

static size_t name_length(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");

    return length > 100 || strspn(text, ".") == length ? 0 : length;
}

bool repository_is_valid(const char *text)
{
    size_t owner = text ? name_length(text) : 0;
    size_t name = owner && text[owner] == '/' ? name_length(text + owner + 1) : 0;

    return name && !text[owner + 1 + name];
}

static char *without_slash(const char *url)
{
    size_t length = strlen(url);

    while (length > 0 && url[length - 1] == '/')
        length--;
    return xstrndup(url, length);
}

static char *api_of(const char *server_url)
{
    AUTO_FREE char *server = without_slash(server_url);

    if (url_same_origin(server, PUBLIC_SERVER))
        return xstrdup(PUBLIC_API);
    if (text_starts(server, "https://") && text_ends(server, ".ghe.com"))
        return xasprintf("https://api.%s", server + strlen("https://"));
    return xasprintf("%s/api/v3", server);
}

static char *server_of(const char *api)
{
    if (text_ends(api, "/api/v3") || text_ends(api, "/api/v1"))
        return xstrndup(api, strlen(api) - strlen("/api/v3"));
    if (text_starts(api, "https://api."))
        return xasprintf("https://%s", api + strlen("https://api."));
    return xstrdup(api);
}

/* Each of the two follows from the other where it is not given. */
int address_find(const struct github_settings *settings, char **api_url, char **server_url,
                 struct error *err)
{
    const char *api = text_or(getenv("GITHUB_API_URL"), NULL);
    const char *server = text_or(getenv("GITHUB_SERVER_URL"), NULL);

    if (!api && !server) {
        api = settings->api_url;
        server = settings->server_url;
    }
    *api_url = api ? without_slash(api) : api_of(text_or(server, PUBLIC_SERVER));
    *server_url = server ? without_slash(server) : server_of(*api_url);
    if (!url_same_origin(*api_url, *api_url) || !url_same_origin(*server_url, *server_url))
        return fail(err, "GitHub's address must be an http or https URL without a user's name; "
                         "check GITHUB_API_URL, GITHUB_SERVER_URL and the site file");
    return 0;
}

char *address_of_server(const struct site *site)
{
    AUTO_FREE char *api = NULL;
    AUTO_FREE char *server = NULL;

    return address_find(&site->github, &api, &server, NULL) < 0 ? NULL : STEAL(server);
}

bool address_takes_credentials(const struct github_settings *settings, const char *api_url)
{
    AUTO_FREE char *implied = settings->server_url ? api_of(settings->server_url) : NULL;
    const char *named = text_or(settings->api_url, implied);

    return !named || url_same_origin(named, api_url);
}

/* Where GitHub is, and what a repository there is called. Hosts come from GITHUB_API_URL and
 * GITHUB_SERVER_URL, else the site file, else github.com. */
#pragma once

#include "plan/site.h"

/* Whether `text` is OWNER/NAME, and fit to stand in a URL. Accepts NULL. */
bool repository_is_valid(const char *text);

/* The address of GitHub for browsers and git, or NULL where it is set wrongly. */
char *address_of_server(const struct site *site);
/* That and the API's, without a final '/'. The caller frees both, after a failure too. */
int address_find(const struct github_settings *settings, char **api_url, char **server_url,
                 struct error *err);
/* A site file that names its host keeps its credentials for that host. */
bool address_takes_credentials(const struct github_settings *settings, const char *api_url);

/* The little that we need to know about URLs. */
#pragma once

#include <stdbool.h>

/* "scheme://host[:port]" in lower case and without a default port. NULL unless it is an http or
 * https URL without a user's name, white space or control characters. */
char *url_origin(const char *url);
bool url_same_origin(const char *a, const char *b);
/* For messages: without the query. */
char *url_shown(const char *url);
/* `text` as one segment of a path, or one value of a query. */
char *url_escape(const char *text);
/* The target of rel="next" in a Link header, or NULL. Accepts NULL. */
char *url_next_link(const char *header);
/* The path of a git remote (https, ssh or USER@HOST:PATH) on the server's host, as OWNER/NAME if it
 * is that; NULL for a remote elsewhere. */
char *url_repository(const char *remote, const char *server);

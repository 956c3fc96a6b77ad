/* What tells this site's reports on a commit from those of others. */
#pragma once

#include "store/store.h"

/* The site's name, or where that is NULL a token that the state folder keeps. */
char *store_site_id(const struct store *store, const char *name);

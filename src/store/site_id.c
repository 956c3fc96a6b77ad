#include "store/site_id.h"

#include "base/mark.h"
#include "base/random.h"

char *store_site_id(const struct store *store, const char *name)
{
    if (name)
        return xstrdup(name);
    AUTO_FREE char *token = random_token(16);
    mark_set(store->home, STORE_ID, token);
    char *kept = mark_get(store->home, STORE_ID);
    return kept ? kept : STEAL(token);
}

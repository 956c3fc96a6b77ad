#include "cli/context.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/say.h"

int context_load(struct context *context, struct error *err)
{
    context->cluster.notifier = say_notifier;
    return site_load(&context->site, err) < 0 ? -1 : store_open(&context->store, err);
}

int context_open_run(const struct context *context, const char *name, struct run *run,
                     struct error *err)
{
    AUTO_FREE char *id = store_find_run(&context->store, name, err);

    return id ? run_open(run, &context->store, id, err) : -1;
}

bool wants_colour(int fd)
{
    return isatty(fd) && !text_or(getenv("NO_COLOR"), NULL) && !text_same(getenv("TERM"), "dumb");
}

void context_clear(struct context *context)
{
    site_clear(&context->site);
    store_clear(&context->store);
}

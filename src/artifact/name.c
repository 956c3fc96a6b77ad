#include "artifact/name.h"

#include <fnmatch.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    /* A browser saves the artifact as a file of that name. */
    NAME_BYTES_MAX = 200,
    PART_BYTES_MAX = 48
};

static char *chosen_name(const char *text)
{
    char *name = text_line(text, NAME_BYTES_MAX);

    for (char *at = name; (at = strpbrk(at, "\":<>|*?\\/"));)
        *at = '-';
    return name;
}

static char *repository_name(const char *repository)
{
    AUTO(strv) struct strv parts = {0};

    strv_split(&parts, text_or(repository, ""), "/:");
    const char *last = parts.count ? parts.items[parts.count - 1] : "slurm-ci";
    return xstrndup(last, strlen(last) - (text_ends(last, ".git") ? strlen(".git") : 0));
}

/* The target of all jobs, or NULL where they differ. */
static const char *common_target(const struct plan *plan)
{
    VEC_EACH (job, &plan->jobs)
        if (!text_same(job->target, plan->jobs.items[0].target))
            return NULL;
    return plan->jobs.count ? plan->jobs.items[0].target : NULL;
}

static void add_part(struct buf *name, const char *text)
{
    AUTO_FREE char *slug = text && *text ? text_slug(text) : NULL;

    if (slug)
        buf_printf(name, "%.*s-", PART_BYTES_MAX, slug);
}

char *artifact_name(const struct run *run)
{
    const struct origin *origin = &run->spec.origin;
    AUTO_FREE char *repository = repository_name(origin->repository);
    struct buf name = {0};

    if (text_or(run->spec.artifact_name, NULL))
        return chosen_name(run->spec.artifact_name);
    add_part(&name, repository);
    add_part(&name, common_target(&run->spec.plan));
    add_part(&name, origin->name);
    add_part(&name, origin->workflow_run);
    buf_puts(&name, origin->workflow_run ? artifact_tag(run) : run->id);
    return buf_take(&name);
}

const char *artifact_tag(const struct run *run)
{
    const char *dash = strchr(run->id, '-');

    return dash ? dash + 1 : run->id;
}

char *artifact_page_name(const char *name)
{
    return xasprintf("report-%s.html", name);
}

bool artifact_name_is_page(const char *name)
{
    return text_same(name, RUN_PAGE) || fnmatch("report-*.html", name, 0) == 0;
}

bool artifact_name_matches(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);

    return text_starts(name, wanted) && (!name[length] || name[length] == '-');
}

bool artifact_name_is(const char *name, const char *wanted)
{
    const char *rest = text_starts(name, wanted) ? name + strlen(wanted) : NULL;

    return rest && (!*rest || fnmatch("-[0-9][0-9][0-9][0-9][0-9][0-9]-????", rest, 0) == 0);
}

/* Commit statuses and check runs. */
#include "base/text.h"
#include "github/api.h"
#include "http/json.h"
#include "http/url.h"

enum {
    DESCRIPTION_MAX = 140
};

/* GitHub refuses characters of four bytes here. */
static char *status_text(const char *text, size_t max)
{
    char *line = text_line(text, max);
    char *to = line;

    for (const char *from = line; *from; from++) {
        if ((unsigned char)*from < 0xf0) {
            *to++ = *from;
        } else {
            *to++ = '?';
            from += 3;
        }
    }
    *to = '\0';
    return line;
}

struct status_inquiry {
    struct client *client;
    const char *commit;
    const json_t *wanted;
    long newest;
    bool same;
};

static bool same_text_at(const json_t *a, const json_t *b, const char *key)
{
    return text_same(text_or(json_text_at(a, key), ""), text_or(json_text_at(b, key), ""));
}

static int take_status(void *context, json_t *status, struct error *err)
{
    struct status_inquiry *inquiry = context;
    /* The second is Gitea's name for it. */
    const char *state = text_or(json_text_at(status, "state"), json_text_at(status, "status"));

    (void)err;
    if (same_text_at(status, inquiry->wanted, "context") &&
        json_count_at(status, "id") > inquiry->newest) {
        inquiry->newest = json_count_at(status, "id");
        inquiry->same = text_same(state, json_text_at(inquiry->wanted, "state")) &&
                        same_text_at(status, inquiry->wanted, "description");
    }
    return 0;
}

static int status_is_there(void *context, struct error *err)
{
    struct status_inquiry inquiry = *(struct status_inquiry *)context;
    struct listing listing = {.each = take_status, .context = &inquiry};

    /* Better to say it twice than not at all. */
    if (client_list(inquiry.client, &listing, err, "commits/%s/statuses", inquiry.commit) < 0)
        return err->kind == ERROR_STOPPED ? -1 : 0;
    return inquiry.same;
}

int api_set_status(struct client *client, const char *commit, const struct commit_status *status,
                   struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = must(json_object()), .once = true};
    AUTO_FREE char *context = status_text(status->context, 255);
    AUTO_FREE char *description = status_text(text_or(status->description, ""), DESCRIPTION_MAX);
    struct status_inquiry inquiry = {client, commit, call.body, UNKNOWN, false};

    if (!commit_is_valid(commit))
        return fail(err, "a status needs a whole commit id");
    json_set_text(call.body, "state", status->state);
    json_set_text(call.body, "context", context);
    json_set_text(call.body, "description", description);
    json_set_text(call.body, "target_url", status->url);
    call.happened = (struct http_inquiry){status_is_there, &inquiry};
    return client_call(client, &call, err, "statuses/%s", commit);
}

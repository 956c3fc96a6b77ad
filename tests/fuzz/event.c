/* A workflow's event: the first byte picks its name, and the rest is its payload, which is also
 * tried as a comment, a Link header and a remote. */
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "github/comment.h"
#include "github/event.h"
#include "http/json.h"
#include "http/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_comment(const char *text)
{
    AUTO(comment_command) struct comment_command command = {0};
    char head[] = "1111111111111111111111111111111111111111";
    struct pull_request fork = {.number = 1, .open = true, .fork = true, .head = head};
    struct error err;

    if (comment_parse(&command, text, &err) == 1 && comment_approves(&command, &fork, &err) &&
        !strstr(text, head))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"push",        "pull_request",      "pull_request_target",
                                        "merge_group", "workflow_dispatch", "issue_comment",
                                        "schedule",    "workflow_run"};

    if (size == 0)
        return 0;
    AUTO_FREE char *text = xstrndup((const char *)data + 1, size - 1);
    AUTO_JSON json_t *payload = json_loads(text, JSON_ALLOW_NUL, NULL);
    AUTO(workflow_event) struct workflow_event event = {0};
    struct event_source source = {.name = names[data[0] % COUNT_OF(names)], .payload = payload};
    struct error err;

    if (workflow_event_read(&event, &source, &err) == 0) {
        if (event.commit && !commit_is_valid(event.commit))
            abort();
        if (event.default_branch && (event.fork || event.pull.number))
            abort();
        try_comment(event.comment_text);
    }
    try_comment(text);
    free(url_origin(text));
    free(url_next_link(text));
    free(url_repository(text, "https://h/git"));
    return 0;
}

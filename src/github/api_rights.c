#include "github/api_rights.h"

struct probe {
    const char *name;
    const char *path;
    const char *invalid_body; /* JSON for a POST that can never succeed; NULL for a GET */
    const char *cure;
};

/* Gitea takes a status with no state at all, but not one whose state is no string. */
static const struct probe probes[RIGHT_COUNT] = {
    [RIGHT_REPOSITORY] = {"see the repository", "", NULL,
                          "check its name, and give the token or the App access to it"},
    [RIGHT_STATUSES] = {"post commit statuses", "statuses/0000000000000000000000000000000000000000",
                        "{\"state\": 0}",
                        "grant 'Commit statuses: write' (in a workflow, 'statuses: write')"},
    [RIGHT_CHECKS] = {"post check runs", "check-runs", "{}",
                      "commit statuses are used instead; check runs need an App with 'Checks: "
                      "write', or a workflow with 'checks: write'"},
    [RIGHT_CONTENTS] = {"read commits", "commits?per_page=1&limit=1", NULL,
                        "grant 'Contents: read', to fetch a private repository and to learn what a "
                        "push has changed"},
    [RIGHT_PULL_REQUESTS] = {"read pull requests", "pulls?per_page=1&limit=1", NULL,
                             "grant 'Pull requests: write', to follow them and to answer comments"},
    [RIGHT_ISSUES] = {"open issues", "issues", "{}",
                      "grant 'Issues: write', if the nightly is to keep a tracking issue"},
    [RIGHT_ARTIFACTS] = {"list artifacts", "actions/artifacts?per_page=1&limit=1", NULL,
                         "grant 'Actions: read', for 'artifacts list' and 'artifacts download'"},
};

static void attempt(struct right *right, const struct probe *probe, struct client *client)
{
    AUTO(call) struct call call = {0};
    struct error why;
    int status;

    if (probe->invalid_body) {
        call.method = "POST";
        call.body = must(json_loads(probe->invalid_body, 0, NULL));
    }
    status = client_call(client, &call, &why, "%s", probe->path);
    /* 409 is how a repository without commits lists them. */
    if (status == 0 || call.reply.status == (probe->invalid_body ? 422 : 409)) {
        right->state = RIGHT_GRANTED;
        return;
    }
    right->state =
        why.kind == ERROR_DENIED || why.kind == ERROR_MISSING ? RIGHT_DENIED : RIGHT_UNCLEAR;
    right->why = xstrdup(why.text);
}

bool rights_probe(struct rights *rights, struct client *client)
{
    for (size_t i = 0; i < RIGHT_COUNT; i++) {
        rights->items[i] = (struct right){.name = probes[i].name, .cure = probes[i].cure};
        if (i == RIGHT_REPOSITORY || rights->items[RIGHT_REPOSITORY].state == RIGHT_GRANTED)
            attempt(&rights->items[i], &probes[i], client);
    }
    return rights->items[RIGHT_STATUSES].state == RIGHT_GRANTED ||
           rights->items[RIGHT_CHECKS].state == RIGHT_GRANTED;
}

void rights_clear(struct rights *rights)
{
    for (size_t i = 0; i < RIGHT_COUNT; i++)
        replace(&rights->items[i].why, NULL);
}

#include "github/trigger.h"

#include "base/file.h"
#include "base/text.h"
#include "git/commits.h"
#include "git/tree.h"
#include "github/comment.h"
#include "github/event.h"
#include "github/event_facts.h"
#include "http/json.h"
#include "http/url.h"
#include "report/workflow.h"

enum {
    PAYLOAD_MAX = 32 * 1024 * 1024, /* GitHub's own limit is 25 MB */
    /* Seconds for a request that the run cannot do without, and for one that it can. */
    NEEDED_BUDGET = 15,
    OPTIONAL_BUDGET = 3,
};

/* All that is known while a trigger is resolved. */
struct resolver {
    struct trigger *trigger;
    const struct trigger_request *request;
    const struct site *site;
    bool from_workflow;
    struct git_tree tree;
    struct workflow_event event; /* by hand, what --pr and --sha say */
    char *named;                 /* the commit that --sha or a comment names, maybe a prefix */
    bool other_commit;           /* --sha names one that the event is not about */
    struct client client;
    struct error no_client; /* why it could not be opened; else empty */
};

static void resolver_clear(struct resolver *resolver)
{
    git_tree_clear(&resolver->tree);
    workflow_event_clear(&resolver->event);
    free(resolver->named);
    client_clear(&resolver->client);
}

static const char *variable(const char *name)
{
    return text_or(getenv(name), NULL);
}

/* The client, or NULL. */
static struct client *github(struct resolver *resolver, double budget, struct error *err)
{
    if (*resolver->no_client.text) {
        fail_from(err, &resolver->no_client);
        return NULL;
    }
    resolver->client.budget = budget;
    return &resolver->client;
}

static bool has_credentials(const struct resolver *resolver)
{
    return resolver->client.credentials.kind != CREDENTIALS_NONE;
}

static char *find_repository(const struct resolver *resolver)
{
    AUTO_FREE char *server = address_of_server(resolver->site);
    const char *remote = resolver->tree.remote;
    AUTO_FREE char *name = remote && server ? url_repository(remote, server) : NULL;

    if (variable("GITHUB_REPOSITORY"))
        return xstrdup(variable("GITHUB_REPOSITORY"));
    return xstrdup(repository_is_valid(name) ? name : remote);
}

static int read_payload(json_t **payload, struct error *err)
{
    const char *path = variable("GITHUB_EVENT_PATH");
    AUTO(buf) struct buf text = {0};
    json_error_t why;

    if (!path)
        return 0;
    if (file_read(path, PAYLOAD_MAX, &text, err) < 0)
        return -1;
    *payload = json_loadb(buf_text(&text), text.length, JSON_ALLOW_NUL, &why);
    if (!*payload)
        return fail(err, "'%s', line %d: %s", path, why.line, why.text);
    return 0;
}

static int read_event(struct resolver *resolver, struct error *err)
{
    struct origin *origin = &resolver->trigger->origin;
    struct event_source source = {variable("GITHUB_EVENT_NAME"), variable("GITHUB_SHA"),
                                  variable("GITHUB_REF"), NULL};
    AUTO_JSON json_t *payload = NULL;
    int status = read_payload(&payload, err);

    source.payload = payload;
    if (status < 0 || workflow_event_read(&resolver->event, &source, err) < 0)
        return fail_context(err, "cannot read the workflow's event from GITHUB_EVENT_PATH");
    origin->event = xstrdup(source.name);
    origin->workflow_run = xstrdup(variable("GITHUB_RUN_ID"));
    origin->workflow_attempt = text_count(variable("GITHUB_RUN_ATTEMPT"));
    resolver->trigger->event.name = xstrdup(source.name);
    resolver->trigger->skipped = STEAL(resolver->event.skipped);
    if (resolver->request->ignore_inputs)
        return 0;
    resolver->trigger->mode = STEAL(resolver->event.mode);
    strv_extend(&resolver->trigger->jobs, &resolver->event.jobs);
    return 0;
}

/* Makes the head of the event's pull request the commit to test. */
static void use_pull_head(struct workflow_event *event)
{
    replace(&event->commit, xstrdup(event->pull.head));
    replace(&event->merge, NULL);
    replace(&event->before, xstrdup(event->pull.base));
    event->fork = event->pull.fork;
    event->default_branch = false;
}

static int look_up_pull(struct resolver *resolver, long number, struct error *err)
{
    struct workflow_event *event = &resolver->event;
    struct client *client = github(resolver, NEEDED_BUDGET, err);

    pull_request_clear(&event->pull);
    if (!client || api_pull_request(client, number, &event->pull, err) < 0)
        return -1;
    use_pull_head(event);
    return 0;
}

/* The commenter sees a reaction and, where there is more to say, a reply. */
static void answer_comment(struct resolver *resolver, const char *reaction, const char *reply)
{
    struct client *client = github(resolver, OPTIONAL_BUDGET, NULL);
    const struct workflow_event *event = &resolver->event;
    struct error why;

    if (!client || resolver->request->dry_run)
        return;
    if (api_react(client, event->comment, reaction, &why) < 0 ||
        (reply && comment_reply(client, event->pull.number, event->comment, "Nothing was run",
                                reply, &why) < 0))
        notify(&resolver->request->notifier, "cannot answer the comment: %s", why.text);
}

/* Sets *needs_answer once the comment is known to be a command from someone who may give one. */
static int apply_comment(struct resolver *resolver, bool *needs_answer, struct error *err)
{
    AUTO(comment_command) struct comment_command command = {0};
    struct workflow_event *event = &resolver->event;
    struct trigger *trigger = resolver->trigger;
    struct issue_comment comment = {event->comment, event->pull.number, event->commenter,
                                    event->comment_text};
    AUTO(pull_request) struct pull_request pull = {0};
    struct error why;

    if (!comment_is_command(comment.body)) {
        trigger->skipped = xstrdup("the comment does not start with '/slurm-ci run'");
        return 0;
    }
    struct client *client = github(resolver, NEEDED_BUDGET, err);
    if (!client)
        return -1;
    enum comment_decision decision = comment_decide(client, &comment, &command, &pull, &why);
    if (decision == COMMENT_UNDECIDED)
        return fail_from(err, &why);
    *needs_answer = decision != COMMENT_IGNORED;
    if (decision == COMMENT_MALFORMED)
        return fail(err, "cannot follow the comment: %s", why.text);
    if (decision != COMMENT_APPROVED)
        trigger->skipped = xstrdup(why.text);
    else
        trigger->verb = command.verb;
    if (trigger->verb == COMMENT_CANCEL)
        trigger->skipped = xstrdup("the comment asks to cancel the pull request's runs");
    if (decision == COMMENT_IGNORED)
        return 0;
    pull_request_clear(&event->pull);
    event->pull = pull;
    pull = (struct pull_request){0};
    use_pull_head(event);
    resolver->named = STEAL(command.sha);
    trigger->mode = STEAL(command.mode);
    strv_extend(&trigger->jobs, &command.jobs);
    return 0;
}

/* Whether the checkout is GitHub's test merge of the commit. Its parents alone prove nothing: a
 * fork can push a merge of its own. */
static bool is_test_merge(struct resolver *resolver)
{
    AUTO(pull_request) struct pull_request now = {0};
    const struct workflow_event *event = &resolver->event;
    const struct git_tree *tree = &resolver->tree;
    struct client *client;

    if (!event->pull.head || !tree->commit || !text_same(event->commit, event->pull.head))
        return false;
    if (text_same(tree->commit, event->merge))
        return true;
    if (tree->parents.count != 2 || !text_same(tree->parents.items[1], event->commit))
        return false;
    if (text_same(tree->commit, event->pull.merge))
        return true;
    client = github(resolver, NEEDED_BUDGET, NULL);
    return client && api_pull_request(client, event->pull.number, &now, NULL) == 0 &&
           text_same(tree->commit, now.merge);
}

static int apply_sha_option(struct resolver *resolver, struct error *err)
{
    struct workflow_event *event = &resolver->event;
    const char *checkout = resolver->tree.commit;
    const char *given = resolver->request->sha;
    AUTO_FREE char *sha = commit_prefix(given);

    if (!sha)
        return fail(err, "--sha takes a commit id of %d digits or more, not '%s'",
                    COMMIT_PREFIX_MIN, given);
    /* A status on the test merge would hide those of the head from branch protection. */
    if ((event->commit && text_starts(event->commit, sha)) ||
        (checkout && text_starts(checkout, sha) && is_test_merge(resolver))) {
        if (!resolver->named)
            resolver->named = STEAL(sha);
        return 0;
    }
    if (resolver->request->pull_request > 0)
        return fail(err, "--sha %s is not the head of pull request %ld, which is %s", sha,
                    event->pull.number, event->commit);
    replace(&event->commit, xstrdup(checkout && text_starts(checkout, sha) ? checkout : sha));
    replace(&event->before, NULL);
    replace(&resolver->named, STEAL(sha));
    resolver->other_commit = true;
    event->default_branch = false;
    return 0;
}

static void skip_unapproved_fork(struct resolver *resolver)
{
    const struct workflow_event *event = &resolver->event;

    if (!event->fork || (event->commit && text_same(resolver->named, event->commit)))
        return;
    resolver->trigger->skipped = xasprintf(
        "the code comes from a fork, and runs only when someone with write permission names its "
        "whole commit id; review it, then %s%s'",
        resolver->from_workflow ? "comment '/slurm-ci run sha=" : "add '--sha ",
        text_or(event->commit, "SHA"));
}

static char *checkout_cure(const struct resolver *resolver)
{
    const struct workflow_event *event = &resolver->event;

    if (!resolver->from_workflow)
        return xasprintf("run 'git fetch origin %s && git checkout %s'", event->commit,
                         event->commit);
    if (event->comment != UNKNOWN)
        return xstrdup("give the checkout step 'ref: refs/pull/${{ github.event.issue.number "
                       "}}/head', or comment again if the head has moved");
    if (text_same(event->commit, event->pull.head))
        return xstrdup("give the checkout step 'ref: ${{ github.event.pull_request.head.sha }}', "
                       "or name the checkout's commit with --sha to report on that");
    return xstrdup("check that commit out, or name the checkout's commit with --sha to report on "
                   "that");
}

static int check_checkout(struct resolver *resolver, struct error *err)
{
    const struct workflow_event *event = &resolver->event;
    const struct git_tree *tree = &resolver->tree;
    AUTO_FREE char *cure = NULL;

    if (!event->commit)
        return 0;
    /* Without git, the checkout step downloads the files of the event's own commit. */
    if (!tree->commit && resolver->from_workflow &&
        (text_same(event->commit, variable("GITHUB_SHA")) ||
         (event->merge && text_same(event->commit, event->pull.head))))
        return 0;
    cure = checkout_cure(resolver);
    if (!tree->commit)
        return fail(err, "the report is for commit %s, but '%s' is no git checkout; %s",
                    git_short_id(event->commit).text, resolver->request->folder, cure);
    if (!text_same(tree->commit, event->commit) && !is_test_merge(resolver))
        return fail(err, "the report is for commit %s, but the checkout is at %s; %s",
                    git_short_id(event->commit).text, git_short_id(tree->commit).text, cure);
    /* A workflow's earlier steps are as much a part of the test as the job file is. */
    if (!tree->clean && !resolver->from_workflow)
        return fail(err,
                    "the report is for commit %s, but tracked files differ from it; commit or "
                    "stash the changes, or leave out --sha and --pr",
                    git_short_id(event->commit).text);
    return 0;
}

static int decide(struct resolver *resolver, bool *needs_answer, struct error *err)
{
    const struct trigger_request *request = resolver->request;
    const struct workflow_event *event = &resolver->event;
    struct trigger *trigger = resolver->trigger;

    if (!trigger->skipped && event->comment != UNKNOWN &&
        apply_comment(resolver, needs_answer, err) < 0)
        return -1;
    if (trigger->skipped)
        return 0;
    if (request->pull_request > 0 && request->pull_request != event->pull.number &&
        look_up_pull(resolver, request->pull_request, err) < 0)
        return -1;
    if (request->sha && apply_sha_option(resolver, err) < 0)
        return -1;
    skip_unapproved_fork(resolver);
    return trigger->skipped ? 0 : check_checkout(resolver, err);
}

/* A commit id alone does not say whose code it is. By hand, a branch that is pushed does. */
static bool may_be_fork(const struct resolver *resolver)
{
    const struct git_tree *tree = &resolver->tree;

    if (resolver->event.fork)
        return true;
    return resolver->other_commit && (resolver->from_workflow || !tree->branch || !tree->pushed);
}

static void describe(struct resolver *resolver)
{
    const struct workflow_event *event = &resolver->event;
    const struct git_tree *tree = &resolver->tree;
    struct trigger *trigger = resolver->trigger;
    struct origin *origin = &trigger->origin;
    const char *own_branch = resolver->from_workflow ? event->branch : tree->branch;

    trigger->base = xstrdup(event->pull.base);
    origin->commit = xstrdup(text_or(event->commit, tree->commit));
    origin->fork = may_be_fork(resolver);
    origin->uncommitted = tree->commit && !tree->clean;
    origin->branch = xstrdup(event->pull.head ? event->pull.head_branch : own_branch);
    origin->pull_request = event->pull.number > 0 ? event->pull.number : UNKNOWN;
    if (!resolver->from_workflow) {
        origin->default_branch = !event->pull.head && tree->clean && tree->pushed && tree->branch &&
                                 text_same(tree->branch, tree->default_branch);
        return;
    }
    origin->default_branch = event->default_branch;
    struct client *client = github(resolver, OPTIONAL_BUDGET, NULL);
    struct event_lookup lookup = {
        .event = event,
        .folder = resolver->request->folder,
        .checkout = tree->commit,
        .client = has_credentials(resolver) || variable("GITHUB_API_URL") ? client : NULL,
        .attempt = origin->workflow_attempt,
        .skipped = trigger->skipped,
    };
    event_facts_find(&trigger->event, &lookup);
}

static void choose_report(struct resolver *resolver)
{
    const struct trigger_request *request = resolver->request;
    bool asked = request->sha || request->pull_request > 0;

    if (resolver->trigger->skipped || !resolver->event.commit)
        return;
    if (*resolver->no_client.text && (asked || variable("GITHUB_TOKEN")))
        notify(&request->notifier, "nothing will be reported: %s", resolver->no_client.text);
    else if (!has_credentials(resolver) && asked)
        notify(&request->notifier, "nothing will be reported: there is no token; set GITHUB_TOKEN, "
                                   "or github in the site file");
    resolver->trigger->report = has_credentials(resolver);
}

int trigger_resolve(struct trigger *trigger, const struct trigger_request *request,
                    const struct site *site, struct error *err)
{
    AUTO(resolver)
    struct resolver resolver = {
        .trigger = trigger,
        .request = request,
        .site = site,
        .from_workflow = in_workflow() || variable("GITHUB_EVENT_NAME"),
        .event.comment = UNKNOWN,
    };
    struct origin *origin = shape_init(&origin_shape, &trigger->origin);
    struct error why;
    bool needs_answer = false;

    origin->trigger = xstrdup(resolver.from_workflow ? "workflow" : "manual");
    git_describe(&resolver.tree, request->folder);
    origin->repository = find_repository(&resolver);
    client_open(&resolver.client, site,
                repository_is_valid(origin->repository) ? origin->repository : NULL,
                &resolver.no_client);
    if (resolver.from_workflow && read_event(&resolver, err) < 0)
        return -1;
    if (decide(&resolver, &needs_answer, &why) < 0) {
        if (needs_answer)
            answer_comment(&resolver, "confused", why.text);
        return fail_from(err, &why);
    }
    if (trigger->verb == COMMENT_CANCEL)
        answer_comment(&resolver, "+1", NULL);
    else if (needs_answer)
        answer_comment(&resolver, trigger->skipped ? "confused" : "rocket", trigger->skipped);
    describe(&resolver);
    choose_report(&resolver);
    return 0;
}

void trigger_clear(struct trigger *trigger)
{
    event_clear(&trigger->event);
    origin_clear(&trigger->origin);
    strv_clear(&trigger->jobs);
    replace(&trigger->mode, NULL);
    replace(&trigger->base, NULL);
    replace(&trigger->skipped, NULL);
}

#include "github/comment.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "git/commits.h"
#include "report/markdown.h"
#include "report/redact.h"

enum {
    LINE_MAX_BYTES = 4096
};

static const char *const verbs[] = {"run", "rerun", "cancel"};
static const char *const usages[] = {"/slurm-ci run [JOB...] [mode=M] [sha=SHA]",
                                     "/slurm-ci rerun [JOB...] [sha=SHA]", "/slurm-ci cancel"};

void comment_command_clear(struct comment_command *command)
{
    command->verb = COMMENT_RUN;
    strv_clear(&command->jobs);
    replace(&command->mode, NULL);
    replace(&command->sha, NULL);
}

static bool is_name(const char *word)
{
    for (const unsigned char *c = (const unsigned char *)word; *c; c++)
        if (*c >= 0x80 || !(isalnum(*c) || strchr("._-/+", *c)))
            return false;
    return *word && *word != '-';
}

static int take_sha(struct comment_command *command, const char *digits, struct error *err)
{
    command->sha = commit_prefix(digits);
    return command->sha ? 0 : fail(err, "sha= takes a commit id");
}

static int take_word(struct comment_command *command, const char *word, struct error *err)
{
    AUTO_FREE char *shown = text_inert(word, 60);

    if (text_starts(word, "sha=") && !command->sha)
        return take_sha(command, word + strlen("sha="), err);
    if (command->verb == COMMENT_RUN && text_starts(word, "mode=") && !command->mode &&
        is_name(word + strlen("mode=")))
        command->mode = xstrdup(word + strlen("mode="));
    else if (!is_name(word) || command->verb == COMMENT_CANCEL)
        return fail(err, "cannot use '%s'; write %s", shown, usages[command->verb]);
    else if (!strv_has(&command->jobs, word))
        strv_push(&command->jobs, word);
    return 0;
}

int comment_parse(struct comment_command *command, const char *body, struct error *err)
{
    AUTO(strv) struct strv words = {0};
    AUTO_FREE char *line = NULL;
    size_t length;

    body = text_or(body, "");
    body += strspn(body, " \t\r\n");
    length = strcspn(body, "\r\n");
    line = xstrndup(body, length < LINE_MAX_BYTES ? length : LINE_MAX_BYTES);
    strv_split(&words, line, " \t");
    if (words.count == 0 || !text_same(words.items[0], "/slurm-ci"))
        return 0;
    if (length > LINE_MAX_BYTES)
        return fail(err, "the command is longer than %d bytes", LINE_MAX_BYTES);
    while (command->verb < COMMENT_CANCEL && !text_same(words.items[1], verbs[command->verb]))
        command->verb++;
    if (!text_same(words.items[1], verbs[command->verb]))
        return fail(err, "the commands are %s, %s and %s", usages[COMMENT_RUN],
                    usages[COMMENT_RERUN], usages[COMMENT_CANCEL]);
    for (size_t i = 2; i < words.count; i++)
        if (take_word(command, words.items[i], err) < 0)
            return -1;
    return 1;
}

bool comment_is_command(const char *body)
{
    AUTO(comment_command) struct comment_command command = {0};

    return comment_parse(&command, body, NULL) != 0;
}

char *comment_approval_hint(const char *head)
{
    return xasprintf("To test this fork, a maintainer comments: /slurm-ci run sha=%s", head);
}

bool comment_approves(const struct comment_command *command, const struct pull_request *pull,
                      struct error *why)
{
    const char *verb = verbs[command->verb];

    if (command->verb == COMMENT_CANCEL)
        return true;
    if (!pull->open)
        fail(why, "pull request %ld is closed", pull->number);
    else if (command->sha && !text_starts(pull->head, command->sha))
        fail(why,
             "%s is not the head of pull request %ld; review %s, then comment "
             "'/slurm-ci %s sha=%s'",
             command->sha, pull->number, git_short_id(pull->head).text, verb, pull->head);
    else if (pull->fork && !text_same(command->sha, pull->head))
        fail(why,
             "pull request %ld comes from a fork, so its whole commit id must be named; "
             "review it, then comment '/slurm-ci %s sha=%s'",
             pull->number, verb, pull->head);
    else
        return true;
    return false;
}

enum comment_decision comment_decide(struct client *client, const struct issue_comment *comment,
                                     struct comment_command *command, struct pull_request *pull,
                                     struct error *why)
{
    int may_write = api_may_write(client, comment->user, why);

    if (may_write == 0) {
        fail(why, "'%s' has no write permission on %s, and cannot start a run",
             text_or(comment->user, ""), client->repository);
        return COMMENT_IGNORED;
    }
    if (may_write < 0 || api_pull_request(client, comment->issue, pull, why) < 0)
        return COMMENT_UNDECIDED;
    if (comment_parse(command, comment->body, why) != 1)
        return COMMENT_MALFORMED;
    return comment_approves(command, pull, why) ? COMMENT_APPROVED : COMMENT_REFUSED;
}

int comment_reply(struct client *client, long pull, long comment, const char *lead,
                  const char *text, struct error *err)
{
    AUTO_FREE char *marker = xasprintf("reply-%ld", comment);
    AUTO_FREE char *shown = redact_paths(text);
    AUTO(buf) struct buf markdown = {0};

    buf_printf(&markdown, "%s:\n\n", lead);
    markdown_block(&markdown, shown);
    return api_keep_comment(client, pull, marker, markdown.data, err);
}

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "artifact/download.h"
#include "artifact/find.h"
#include "artifact/upload.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/progress_line.h"
#include "cli/say.h"
#include "cmd/ssh_option.h"
#include "remote/mirror.h"
#include "remote/near.h"

enum {
    EXIT_NOT_DONE = 1,
    LIMIT_DEFAULT = 30,
    GIB_SHIFT = 30,
    DAY_SECONDS = 24 * 60 * 60
};

static const struct option_spec query_options[] = {
    {"repo", 0, OPTION_TEXT, "OWNER/NAME", "look on GitHub, not in the local store"},
    {"workflow-run", 0, OPTION_COUNT, "ID", "only those of this workflow run"},
    {"sha", 0, OPTION_TEXT, "SHA", "only those of this commit"},
    {"pr", 0, OPTION_COUNT, "N", "only those of this pull request; on GitHub, of its head"},
    {0},
};

/* For a failure that is no fault of the command line. */
static int give_up(const struct error *err)
{
    say("%s", err->text);
    return signals_count() ? EXIT_CANCELLED : EXIT_NOT_DONE;
}

static void print_json(const struct shape *shape, const void *object)
{
    AUTO_FREE char *json = shape_format(shape, object, SHAPE_PUBLIC);

    fputs(json, stdout);
}

/* What list and download share. */
struct lookup {
    struct site site;
    struct store store;
    struct client client;
    bool on_github;
    char *commit;
    char *copied; /* the run that has come over ssh */
    struct artifact_query query;
    struct artifacts found;
};

static void lookup_clear(struct lookup *lookup)
{
    artifacts_clear(&lookup->found);
    free(lookup->commit);
    free(lookup->copied);
    client_clear(&lookup->client);
    store_clear(&lookup->store);
    site_clear(&lookup->site);
}

static int lookup_open(struct lookup *lookup, const struct args *args, struct error *err)
{
    char *commit = lookup->commit = xstrdup(args_text(args, "sha"));
    const char *repository = args_text(args, "repo");

    for (char *at = commit; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (commit && (strlen(commit) < 4 || commit[strspn(commit, "0123456789abcdef")]))
        return fail(err, "--sha takes a commit's id, or its first 4 digits or more, not '%s'",
                    commit);
    if (commit && args_has(args, "pr"))
        return fail(err, "give --sha or --pr, not both");
    lookup->query = (struct artifact_query){
        .name = args->operands.count ? args->operands.items[0] : NULL,
        .workflow_run = args_text(args, "workflow-run"),
        .commit = commit,
        .pull_request = args_number(args, "pr", UNKNOWN),
    };
    lookup->on_github = repository != NULL;
    if (!repository)
        return store_open(&lookup->store, err);
    if (site_load(&lookup->site, err) < 0)
        return -1;
    return client_open(&lookup->client, &lookup->site, repository, err);
}

static int lookup_run(struct lookup *lookup, struct error *err)
{
    if (!lookup->on_github)
        return artifact_find_local(&lookup->store, &lookup->query, &lookup->found, err);
    if (artifact_find_github(&lookup->client, &lookup->query, &lookup->found, err) < 0)
        return fail_context(err, "cannot list the artifacts of %s", lookup->client.repository);
    return 0;
}

static int fail_none(const struct lookup *lookup, struct error *err)
{
    const struct artifact_query *query = &lookup->query;
    AUTO(buf) struct buf which = {0};

    if (query->name)
        buf_printf(&which, " named '%s'", query->name);
    if (query->workflow_run)
        buf_printf(&which, " of workflow run %s", query->workflow_run);
    if (query->commit)
        buf_printf(&which, " of commit %s", query->commit);
    if (query->pull_request != UNKNOWN)
        buf_printf(&which, " of%s pull request %ld", lookup->on_github ? " the head of" : "",
                   query->pull_request);
    if (!lookup->on_github)
        return fail(err, "the local store has no artifact%s; --repo OWNER/NAME looks on GitHub",
                    buf_text(&which));
    return fail(err, "%s has no artifact%s%s", lookup->client.repository, buf_text(&which),
                query->forks ? "" : "; a fork's counts only with --pr, --sha or --workflow-run");
}

static const char *remark(const struct artifact *artifact)
{
    if (artifact->expired)
        return "expired";
    if (artifact->fork)
        return "from a fork";
    return artifact_is_published(artifact) ? "published" : text_or(artifact->verdict, "-");
}

static void print_table(const struct artifacts *found)
{
    int width = (int)strlen("NAME");

    VEC_EACH (artifact, &found->artifacts)
        width = MAX(width, (int)strnlen(artifact->name, 100));
    printf("%-*s  %10s  %-20s  %-8s  %s\n", width, "NAME", "SIZE", "CREATED", "COMMIT", "STATE");
    VEC_EACH (artifact, &found->artifacts) {
        AUTO_FREE char *row = xasprintf(
            "%-*s  %10s  %-20s  %-8.8s  %s", width, artifact->name, size_text(artifact->bytes).text,
            text_or(artifact->created, "-"), text_or(artifact->commit, "-"), remark(artifact));
        AUTO_FREE char *inert = text_inert(row, 1000);

        /* A name from a fork must not start a workflow command. */
        printf("%s%s\n", text_starts(inert + strspn(inert, " "), "::") ? "'" : "", inert);
    }
}

static int run_list(const struct args *args, struct error *err)
{
    AUTO(lookup) struct lookup lookup = {0};

    if (ssh_destination(args) && !args_has(args, "repo"))
        return ssh_pass_on("artifacts list", args, err);
    if (lookup_open(&lookup, args, err) < 0)
        return -1;
    lookup.query.forks = true;
    lookup.query.pages = true;
    lookup.query.limit = args_number(args, "limit", LIMIT_DEFAULT);
    if (lookup.query.limit < 1)
        return fail(err, "--limit must be 1 or more");
    if (lookup_run(&lookup, err) < 0)
        return give_up(err);
    if (args_has(args, "json")) {
        print_json(&artifacts_shape, &lookup.found);
    } else if (lookup.found.artifacts.count) {
        print_table(&lookup.found);
    } else {
        fail_none(&lookup, err);
        say("%s", err->text);
    }
    return 0;
}

const struct command artifacts_list_command = {
    .name = "artifacts list",
    .summary = "list archives of logs, here or on GitHub",
    .usage = "[OPTIONS] [NAME]",
    .description = "Lists the archives of the local store, or with --repo a repository's artifacts "
                   "on GitHub, newest first. NAME is a whole name or its first parts; in the local "
                   "store it may also be a run.",
    .examples = "slurm-ci artifacts list\n"
                "slurm-ci artifacts list --repo cp2k/dbcsr --pr 812",
    .groups = {{"Which", query_options},
               {"Output",
                (const struct option_spec[]){
                    {"limit", 0, OPTION_COUNT, "N", "list at most N (default 30)"},
                    {"json", 0, OPTION_FLAG, NULL, "print JSON"},
                    {0},
                }},
               {"Over ssh", ssh_options}},
    .max_operands = 1,
    .run = run_list,
};

static int fetch(struct lookup *lookup, const struct args *args, long max_gib, struct error *err)
{
    const struct artifact *artifact = &lookup->found.artifacts.items[0];
    AUTO_FREE char *own_folder = text_slug(artifact->name);
    bool packed = args_has(args, "packed");
    struct progress_line progress_line = {0};
    struct download download = {
        .folder = text_or(args_text(args, "output"), packed ? "." : own_folder),
        .packed = packed,
        .limits = {max_gib << GIB_SHIFT, UNPACK_ENTRIES_DEFAULT},
        .progress = progress_line_hook(&progress_line),
    };
    int outcome = artifact_download(&lookup->client, artifact, &download, err);

    progress_line_erase(&progress_line);
    if (outcome < 0 && err->kind == ERROR_TOO_LARGE)
        fail(err, "%s; see --max-gib and --packed", err->text);
    if (download.partial)
        say("the first %ld file%s in '%s/" DOWNLOAD_PARTIAL "'; '%s' and all after it are left out",
            download.totals.files, download.totals.files == 1 ? " is" : "s are", download.folder,
            download.totals.last);
    if (outcome < 0)
        return fail_context(err, "cannot download '%s'", artifact->name);
    if (download.totals.left_out)
        say("left out %ld special files or links that lead out of the folder",
            download.totals.left_out);
    say("'%s'%s is in '%s': %ld file%s, %s", artifact->name, artifact->fork ? ", from a fork," : "",
        download.folder, download.totals.files, download.totals.files == 1 ? "" : "s",
        size_text(download.totals.bytes).text);
    if (args_has(args, "json"))
        print_json(&artifact_shape, artifact);
    return 0;
}

/* Copies the run that the far side finds, and turns the lookup to that copy. */
static int copy_over_ssh(struct lookup *lookup, const struct args *args, struct error *err)
{
    const char *destination = ssh_destination(args);
    const struct watch how = {.quiet = true, .inner = true};
    AUTO(context) struct context context = {0};
    AUTO(artifacts) struct artifacts found = {0};
    AUTO(result) struct result result = {0};
    AUTO(strv) struct strv argv = {0};
    AUTO(buf) struct buf json = {0};

    ssh_arguments(&argv, "artifacts list --json --limit=1", args, "output packed max-gib");
    if (near_command(destination, &argv, NULL, &json, err) != 0)
        return *err->text ? -1 : fail(err, "%s could not list its archives", destination);
    if (shape_parse(&artifacts_shape, &found, buf_text(&json), err) < 0 ||
        ssh_load_context(&context, args, err) < 0)
        return -1;
    if (!found.artifacts.count || !found.artifacts.items->run)
        return fail(err, "%s has no such archive", destination);
    near_watch(&context, destination, found.artifacts.items->run, NULL, &how, &result, err);
    if (result.state != STATE_FINISHED)
        return fail(err, "the archive has not arrived from %s", destination);
    mirror_store(&lookup->store, destination);
    lookup->copied = xstrdup(result.run);
    lookup->query =
        (struct artifact_query){lookup->copied, .pull_request = UNKNOWN, .forks = true, .limit = 1};
    return 0;
}

static int run_download(const struct args *args, struct error *err)
{
    AUTO(lookup) struct lookup lookup = {0};
    struct artifact_query *query = &lookup.query;
    long max_gib = args_number(args, "max-gib", UNPACK_GIB_DEFAULT);

    if (max_gib < 1 || max_gib > INT_MAX)
        return fail(err, "--max-gib must be from 1 to %d", INT_MAX);
    if (lookup_open(&lookup, args, err) < 0)
        return -1;
    query->forks = query->workflow_run || query->commit || query->pull_request != UNKNOWN;
    query->limit = 1;
    signals_catch();
    if (ssh_destination(args) && !lookup.on_github && copy_over_ssh(&lookup, args, err) < 0)
        return give_up(err);
    if (lookup_run(&lookup, err) < 0 ||
        (lookup.found.artifacts.count ? fetch(&lookup, args, max_gib, err)
                                      : fail_none(&lookup, err)) < 0)
        return give_up(err);
    return 0;
}

const struct command artifacts_download_command = {
    .name = "artifacts download",
    .summary = "fetch an archive of logs and unpack it",
    .usage = "[OPTIONS] [NAME] [-o DIR]",
    .description =
        "Unpacks the newest archive that 'artifacts list' would show. One from a fork counts only "
        "with --pr, --sha or --workflow-run, and a run's page only with NAME. An artifact that is "
        "one unzipped file is saved as it is. With --repo, --pr and --sha also find the logs that "
        "a site has published.\n"
        "The files appear only when all of them are whole and checked, and replace nothing. The "
        "exit status is 1 for an artifact that is missing, expired or corrupt, and for one past "
        "--max-gib, whose logs are then in DIR/partial.",
    .examples = "slurm-ci artifacts download -o logs\n"
                "slurm-ci artifacts download --repo cp2k/dbcsr dbcsr-v100-after",
    .groups = {{"Which", query_options},
               {"Output",
                (const struct option_spec[]){
                    {"output", 'o', OPTION_PATH, "DIR",
                     "the folder (default: the artifact's name)"},
                    {"packed", 0, OPTION_FLAG, NULL, "keep it as one file, in DIR or here"},
                    {"max-gib", 0, OPTION_COUNT, "N", "stop at N GiB (default 32)"},
                    {"json", 0, OPTION_FLAG, NULL, "print the artifact as JSON"},
                    {0},
                }},
               {"Over ssh", ssh_options}},
    .max_operands = 1,
    .run = run_download,
};

static int run_upload(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};
    AUTO(artifact_service) struct artifact_service service = {0};
    AUTO(artifact) struct artifact artifact = {0};
    struct progress_line progress_line = {0};
    struct upload upload = {args_has(args, "report"), args_number(args, "retention", UNKNOWN),
                            progress_line_hook(&progress_line)};

    if (upload.retention != UNKNOWN && upload.retention < DAY_SECONDS)
        return fail(err, "--retention must be 1d or more");
    if (ssh_load_context(&context, args, err) < 0 ||
        context_open_run(&context, args->operands.items[0], &run, err) < 0 ||
        artifact_service_open(&service, context.site.github.ca_file, err) < 0)
        return -1;
    if (args_has(args, "name"))
        replace(&run.spec.artifact_name, xstrdup(args_text(args, "name")));
    signals_catch();

    int fresh = artifact_upload(&service, &run, &upload, &artifact, err);
    progress_line_erase(&progress_line);
    if (fresh < 0) {
        fail_context(err, "cannot upload %srun %s", upload.page ? "the page of " : "", run.id);
        return give_up(err);
    }
    say("%s '%s' (%s)%s%s", fresh ? "uploaded" : "already uploaded as", artifact.name,
        size_text(artifact.bytes).text, artifact.url ? ": " : "", text_or(artifact.url, ""));
    if (args_has(args, "json"))
        print_json(&artifact_shape, &artifact);
    return 0;
}

const struct command artifacts_upload_command = {
    .name = "artifacts upload",
    .summary = "make a run's archive an artifact of this workflow run",
    .usage = "[OPTIONS] RUN",
    .description = "Works only inside an action, as no other step gets ACTIONS_RUNTIME_TOKEN; "
                   "slurm-ci's own action calls it. A name that is taken gets the end of the run's "
                   "id. Doing it again uploads nothing.",
    .examples = "slurm-ci artifacts upload last",
    .groups = {{"Options",
                (const struct option_spec[]){
                    {"name", 0, OPTION_TEXT, "NAME", "the artifact's name, in place of the run's"},
                    {"retention", 0, OPTION_DURATION, "DURATION", "how long GitHub keeps it"},
                    {"report", 0, OPTION_FLAG, NULL, "upload report.html, unzipped, instead"},
                    {"json", 0, OPTION_FLAG, NULL, "print the artifact as JSON"},
                    {0},
                }},
               {"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_upload,
};

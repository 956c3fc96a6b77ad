#include <unistd.h>

#include "config.h"

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/doctor_environment.h"
#include "cmd/doctor_job.h"
#include "cmd/options.h"
#include "cmd/ssh_option.h"
#include "cron/last_seen.h"
#include "github/api_rights.h"
#include "remote/near.h"

#ifndef HAVE_LIBSLURM
#define HAVE_LIBSLURM 0
#endif

enum {
    GITHUB_SECONDS = 10
};

static const struct option_spec options[] = {
    {"target", 0, OPTION_TEXT, "NAME", "try this target of the site file alone"},
    {"repo", 0, OPTION_TEXT, "OWNER/NAME", "check the token's rights on this repository"},
    {"queue-timeout", 0, OPTION_DURATION, "DURATION", "how long a job may wait (default: 10m)"},
    {"json", 0, OPTION_FLAG, NULL, "print the findings as JSON"},
    {0},
};

static void keep_notice(void *notice, const char *text)
{
    fail(notice, "%s", text);
}

/* Without the helper runs work all the same, so that is only a warning. */
static bool check_helper(struct cluster *cluster, struct findings *findings)
{
    static const char cure[] = "install Slurm's headers and build slurm-ci again, with "
                               "--with-slurm=DIR if they are in an unusual place";
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    const struct notifier usual = cluster->notifier;
    struct error problem = {0};

    cluster->notifier = (struct notifier){keep_notice, &problem};
    int asked = cluster_jobs(cluster, "doctor", &jobs, &problem);
    cluster->notifier = usual;
    if (asked < 0)
        findings_add(findings, "helper", HEALTH_FAILED,
                     "try 'squeue --me'; if that works, set SLURM_CI_BACKEND=commands", "%s",
                     problem.text);
    else if (text_same(getenv("SLURM_CI_BACKEND"), "commands"))
        findings_add(findings, "helper", HEALTH_SKIPPED, NULL, "SLURM_CI_BACKEND asks for squeue");
    else if (!HAVE_LIBSLURM || cluster->use_commands)
        findings_add(findings, "helper", HEALTH_WARNING, cure, "%s",
                     text_or(problem.text, "this build has none, so jobs are watched with squeue"));
    else
        findings_add(findings, "helper", HEALTH_OK, NULL, "libslurm loads and answers");
    return asked == 0;
}

static void read_request(struct request *request, const struct args *args)
{
    AUTO(strv) struct strv settings = {0};

    request_init(request);
    options_settings(args, &settings);
    request_apply(request, &settings, NULL);
    request->queue_timeout = args_number(args, "queue-timeout", 10L * 60);
}

static void check_cluster(struct context *context, const struct args *args,
                          struct findings *findings)
{
    AUTO(partitions) struct partitions partitions = {0};
    AUTO(strv) struct strv targets = {0};
    AUTO(request) struct request request = {0};
    struct doctor_job doctor = {context, &request, &partitions};
    struct error err;

    if (cluster_present(&err) < 0 ||
        cluster_partitions(&context->cluster, true, &partitions, &err) < 0) {
        findings_add(findings, "slurm", HEALTH_FAILED, "run this where 'sinfo' works", "%s",
                     err.text);
        return;
    }
    findings_add(findings, "slurm", HEALTH_OK, NULL, "the controller answers");
    if (!check_helper(&context->cluster, findings))
        return;

    read_request(&request, args);
    args_list(args, "target", &targets);
    if (!targets.count && !args_has(args, "partition"))
        site_targets(&context->site, &targets);
    if (!targets.count)
        doctor_job_run(&doctor, findings);
    for (size_t i = 0; i < targets.count && !signals_count(); i++) {
        findings->subject = targets.items[i];
        replace(&request.target, xstrdup(targets.items[i]));
        doctor_job_run(&doctor, findings);
    }
    findings->subject = NULL;
}

static void report_rights(struct client *client, struct findings *findings)
{
    AUTO(rights) struct rights rights = {0};
    AUTO(strv) struct strv granted = {0};

    client->budget = GITHUB_SECONDS;
    bool can_report = rights_probe(&rights, client);

    for (size_t kind = 0; kind < RIGHT_COUNT; kind++)
        if (rights.items[kind].state == RIGHT_GRANTED)
            strv_push(&granted, rights.items[kind].name);
    AUTO_FREE char *list = strv_join(&granted, ", ");
    if (can_report)
        findings_add(findings, "token", HEALTH_OK, NULL, "%s can %s", client->credentials.source,
                     list);

    for (size_t kind = 0; kind < RIGHT_COUNT; kind++) {
        const struct right *right = &rights.items[kind];
        bool vital = !can_report && (kind == RIGHT_REPOSITORY || kind == RIGHT_STATUSES);
        enum health health = vital ? HEALTH_FAILED : HEALTH_WARNING;

        if (right->state == RIGHT_DENIED)
            findings_add(findings, "token", health, right->cure, "cannot %s: %s", right->name,
                         right->why);
        else if (right->state == RIGHT_UNCLEAR)
            findings_add(findings, "token", health,
                         "see whether this host reaches GitHub (https_proxy), and try again",
                         "cannot tell whether it may %s: %s", right->name, right->why);
    }
}

static void check_token(const struct site *site, const char *repository, bool required,
                        struct findings *findings)
{
    AUTO(client) struct client client = {0};
    struct error err;

    findings->subject = repository;
    if (client_open(&client, site, repository, &err) < 0)
        findings_add(findings, "token", HEALTH_FAILED,
                     "correct the repository's name, or 'github' in the site file", "%s", err.text);
    else if (client.credentials.kind == CREDENTIALS_NONE)
        findings_add(findings, "token", required ? HEALTH_FAILED : HEALTH_WARNING,
                     "set GITHUB_TOKEN, or 'token-file' under 'github' in the site file",
                     "there is none, so runs post nothing on their commits");
    else
        report_rights(&client, findings);
    findings->subject = NULL;
}

static void check_tokens(const struct site *site, const struct args *args,
                         struct findings *findings)
{
    const char *named =
        text_or(args_text(args, "repo"), text_or(getenv("GITHUB_REPOSITORY"), NULL));

    if (named)
        check_token(site, named, args_has(args, "repo"), findings);
    else if (!site->repositories.count)
        findings_add(findings, "token", HEALTH_SKIPPED, "to check one, give --repo OWNER/NAME",
                     "no repository is named");
    for (size_t i = 0; !named && i < site->repositories.count && !signals_count(); i++)
        check_token(site, site->repositories.items[i].name, false, findings);
}

static void check_cron(const struct store *store, struct findings *findings)
{
    AUTO(last_seen_list) struct last_seen_list visits = {0};
    struct error err;

    if (last_seen_read(store, &visits, &err) < 0)
        findings_add(findings, "cron", HEALTH_WARNING, "check SLURM_CI_HOME and its permissions",
                     "%s", err.text);
    else if (!visits.count)
        findings_add(findings, "cron", HEALTH_SKIPPED, NULL, "neither nightly nor poll has run");
    VEC_EACH (visit, &visits) {
        if (visit->stopped)
            findings_add(findings, "cron", HEALTH_WARNING,
                         "see 'crontab -l' (or scrontab, or the timer) on the host that ran it, "
                         "and its mail",
                         "%s has stopped coming: it last came %s ago", visit->name,
                         duration_text(visit->age).text);
        else
            findings_add(findings, "cron", HEALTH_OK, NULL, "%s last came %s ago", visit->name,
                         duration_text(visit->age).text);
    }
}

/* The token is this side's; all else is the far side's. */
static void check_over_ssh(const struct args *args, struct findings *findings)
{
    const char *destination = ssh_destination(args);
    AUTO(findings) struct findings theirs = {0};
    AUTO(strv) struct strv argv = {0};
    AUTO(strmap) struct strmap files = {0};
    AUTO(buf) struct buf output = {0};
    struct error err;

    strmap_set(&files, "folder", "/"); /* an empty one, to prove that files arrive */
    ssh_arguments(&argv, "doctor --json", args, "repo");
    if (isatty(STDERR_FILENO))
        say("asking %s, where a trial job may have to wait in the queue", destination);
    if (near_command(destination, &argv, &files, &output, &err) < 0 || *err.text ||
        findings_parse(&theirs, buf_text(&output), &err) < 0) {
        findings_add(findings, "ssh", HEALTH_FAILED, "correct that, and run doctor again", "%s",
                     err.text);
        return;
    }
    findings_add(findings, "ssh", HEALTH_OK, NULL, "%s lets us in, takes files and runs slurm-ci",
                 destination);
    VEC_EACH (finding, &theirs.checks) {
        findings->subject = finding->subject;
        if (finding->name && !text_same(finding->name, "token"))
            findings_add(findings, finding->name, finding->status, finding->cure, "%s",
                         text_or(finding->detail, "-"));
    }
    findings->subject = NULL;
}

static int run(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(findings) struct findings findings = {.json = args_has(args, "json")};
    const char *repository = args_text(args, "repo");

    if (repository && !repository_is_valid(repository))
        return fail(err, "--repo must be OWNER/NAME, not '%s'", repository);
    signals_catch();
    if (context_load(&context, err) < 0) {
        findings_add(&findings, "site", HEALTH_FAILED, "correct that, and run doctor again", "%s",
                     err->text);
    } else if (ssh_destination(args)) {
        check_over_ssh(args, &findings);
        if (!signals_count())
            check_tokens(&context.site, args, &findings);
    } else {
        findings_add(&findings, "site", HEALTH_OK, NULL, "%s",
                     text_or(context.site.path, "no site file, so Slurm's defaults apply"));
        doctor_environment(&context.site, &findings);
        check_cluster(&context, args, &findings);
        if (!signals_count())
            check_tokens(&context.site, args, &findings);
        check_cron(&context.store, &findings);
    }
    if (signals_count())
        findings_add(&findings, "doctor", HEALTH_FAILED, "run it again", "it was interrupted");
    bool ok = findings_finish(&findings);
    return signals_count() ? EXIT_CANCELLED : !ok;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "prove that this cluster and token work",
    .usage = "[OPTIONS]",
    .description =
        "Submits a tiny job for each target of the site file, or one if it has none, with a GPU "
        "where the partition has some. That proves the partition, the account, the shared state "
        "folder and the GPUs. It also tries the libslurm helper and the token's rights, and warns "
        "when nightly or poll has stopped coming. Nothing is posted on GitHub.\n"
        "Each failure comes with its cure. The exit status is 1 if a check failed; warnings do not "
        "count.",
    .examples = "slurm-ci doctor\n"
                "slurm-ci doctor -p gpu -A my-project --repo cp2k/dbcsr\n"
                "slurm-ci doctor --target v100 --json",
    .groups = {{"Options", options}, {"Resources", resource_options}, {"Over ssh", ssh_options}},
    .run = run,
};

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/check_review.h"
#include "cmd/ssh_option.h"
#include "launch/environment.h"
#include "remote/near.h"

enum {
    FORMAT = 1,
    ASK_SECONDS = 15,
};

static const struct option_spec options[] = {
    {"file", 'f', OPTION_PATH, "FILE", "the job file (default .slurm-ci.yml)"},
    {"mode", 0, OPTION_TEXT, "NAME", "check this mode alone"},
    {"target", 0, OPTION_TEXT, "NAME", "check the jobs on this target of the site file"},
    {"offline", 0, OPTION_FLAG, NULL, "do not ask the cluster"},
    {"site-only", 0, OPTION_FLAG, NULL, "check the site file alone"},
    {"json", 0, OPTION_FLAG, NULL, "print the findings as JSON"},
    {0},
};

static int check(struct check_review *review, const struct args *args, struct error *err)
{
    AUTO(site) struct site site = {0};
    AUTO(strmap) struct strmap from_variables = {0};
    struct cluster cluster = {.timeout = ASK_SECONDS};
    struct plan_request request = {
        .file = text_or(args_text(args, "file"), ".slurm-ci.yml"),
        .mode = args_text(args, "mode"),
        .target = args_text(args, "target"),
    };
    int status = site_load(&site, err);

    review->site_file = xstrdup(site.path);
    if (status < 0)
        return -1;
    if (args_has(args, "site-only"))
        return site.path ? 0
                         : fail(err, "there is no site file, as in ~/.config/slurm-ci/config.yml");
    if (environment_sbatch_options(&from_variables, &site, err) < 0)
        return -1;
    request.from_variables = from_variables;
    if (check_review_file(review, &request, &site, err) < 0)
        return -1;
    return args_has(args, "offline") ? 0 : check_review_ask(review, &cluster, &site, err);
}

static void print_jobs(const struct check_review *review)
{
    int names = (int)strlen("JOB");
    int modes = (int)strlen("MODE");

    VEC_EACH (job, &review->jobs) {
        names = MAX(names, (int)strlen(job->name));
        modes = MAX(modes, (int)strlen(job->mode));
    }
    printf("%-*s  %-*s  SHARDS  NODES  GPUS    TIME  GPU-HOURS  CLUSTER\n", names, "JOB", modes,
           "MODE");
    VEC_EACH (job, &review->jobs) {
        AUTO_FREE char *hours = xasprintf("%.2f", job->gpu_hours);
        AUTO_FREE char *reason = text_inert(text_or(job->reason, ""), 400);

        printf("%-*s  %-*s  %6ld  %5ld  %4ld  %6s  %9s  %s%s%s\n", names, job->name, modes,
               job->mode, MAX(job->shards, 1), job->nodes, job->gpus,
               duration_text(job->time_seconds == UNKNOWN ? NAN : (double)job->time_seconds).text,
               isnan(job->gpu_hours) ? "-" : hours,
               text_or(review_answer_names[job->cluster], "not asked"), *reason ? ": " : "",
               reason);
    }
    fflush(stdout);
}

static int check_over_ssh(const struct args *args, struct error *err)
{
    AUTO_FREE char *file = xstrdup(text_or(args_text(args, "file"), ".slurm-ci.yml"));
    AUTO(strmap) struct strmap files = {0};
    AUTO(strv) struct strv argv = {0};

    near_send_file(&file, "jobs.yml", &files);
    ssh_arguments(&argv, "check", args, "file");
    replace(&argv.items[argv.count - 1], xasprintf("--file=%s", file)); /* in place of "--" */
    return near_command(ssh_destination(args), &argv, &files, NULL, err);
}

static int run(const struct args *args, struct error *err)
{
    AUTO(check_review) struct check_review review = {.format = FORMAT};

    if (ssh_destination(args))
        return check_over_ssh(args, err);
    review.valid = check(&review, args, err) == 0;
    review.error = review.valid ? NULL : xstrdup(err->text);
    if (args_has(args, "json")) {
        AUTO_FREE char *json = shape_format(&check_review_shape, &review, SHAPE_PUBLIC);

        fputs(json, stdout);
    } else if (review.jobs.count) {
        print_jobs(&review);
    }
    VEC_EACH (note, &review.notes)
        say("%s", *note);
    if (review.valid && review.site_file)
        say("'%s' is valid", review.site_file);
    if (review.valid && review.job_file)
        say("'%s' is valid", review.job_file);
    return review.valid ? 0 : -1;
}

const struct command check_command = {
    .name = "check",
    .summary = "validate the job file and the site file",
    .usage = "[OPTIONS]",
    .description =
        "Reads the site file, plans every job of the job file in every mode, and lists what each "
        "asks for. Where there is a cluster, it also asks whether Slurm would take each job; "
        "nothing is queued.\n"
        "Exits with 64 if a file is wrong, a job is over the site's limits or Slurm would refuse "
        "it. A cluster that cannot be asked is only noted.",
    .examples = "slurm-ci check\n"
                "slurm-ci check --offline -f ci/gpu.yml --json",
    .groups = {{"Options", options}, {"Over ssh", ssh_options}},
    .run = run,
};

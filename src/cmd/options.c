#include "cmd/options.h"

#include <string.h>

#include "base/text.h"
#include "cli/say.h"
#include "github/client.h"
#include "launch/command_text.h"
#include "plan/names.h"

enum {
    LEASE_DEFAULT = 300
};

const struct option_spec resource_options[] = {
    {"partition", 'p', OPTION_TEXT, "NAME", "the partition"},
    {"account", 'A', OPTION_TEXT, "NAME", "the account to charge"},
    {"qos", 'q', OPTION_TEXT, "NAME", "the quality of service"},
    {"time", 't', OPTION_TEXT, "TIME", "the time limit, as in 20m or 1:30:00"},
    {"nodes", 'N', OPTION_TEXT, "N", "how many nodes"},
    {"ntasks", 'n', OPTION_TEXT, "N", "how many tasks"},
    {"ntasks-per-node", 0, OPTION_TEXT, "N", "tasks on each node"},
    {"cpus-per-task", 'c', OPTION_TEXT, "N", "CPUs for each task"},
    {"mem", 0, OPTION_TEXT, "SIZE", "memory on each node"},
    {"gpus-per-node", 0, OPTION_TEXT, "[TYPE:]N", "GPUs on each node"},
    {"gres", 0, OPTION_TEXT, "LIST", "generic resources, as in gpu:v100:4"},
    {"constraint", 'C', OPTION_TEXT, "FEATURES", "features that the nodes must have"},
    {"sbatch", 0, OPTION_TEXT, "ARG", "any other option of sbatch, as in --sbatch=--exclusive"},
    {0},
};

const struct option_spec job_options[] = {
    {"file", 'f', OPTION_PATH, "FILE", "the job file (default: .slurm-ci.yml)"},
    {"target", 0, OPTION_TEXT, "NAME", "a target of the site file"},
    {"mode", 0, OPTION_TEXT, "NAME", "a mode of the job file"},
    {"name", 0, OPTION_TEXT, "NAME", "a label for the run, in reports and the artifact's name"},
    {"module", 0, OPTION_TEXT, "MODULE", "load this environment module; may be repeated"},
    {"container", 0, OPTION_TEXT, "IMAGE", "run the steps in this image"},
    {"env", 0, OPTION_TEXT, "NAME[=VALUE]", "give the job this variable; may be repeated"},
    {"secret", 0, OPTION_TEXT, "NAME", "the same, but masked everywhere and never given to a fork"},
    {"artifact", 0, OPTION_TEXT, "GLOB", "put these files into the archive; may be repeated"},
    {"artifact-name", 0, OPTION_TEXT, "NAME", "what the archive is called as an artifact"},
    {"junit", 0, OPTION_TEXT, "GLOB", "read these JUnit files; may be repeated"},
    {"min-tests", 0, OPTION_COUNT, "N", "fail unless that many tests ran"},
    {"infra-retries", 0, OPTION_COUNT, "N", "retries after a fault of the cluster (default: 1)"},
    {"queue-timeout", 0, OPTION_DURATION, "DURATION", "give up a job that waits this long"},
    {"no-cache", 0, OPTION_FLAG, NULL, "start cold, and replace the jobs' lasting workspaces"},
    {"accept-metrics", 0, OPTION_FLAG, NULL, "let this run's metrics start a new baseline"},
    {0},
};

const struct option_spec run_options[] = {
    {"lease", 0, OPTION_DURATION, "DURATION",
     "how long a job outlives a killed slurm-ci (default: 5m)"},
    {"detach", 0, OPTION_FLAG, NULL, "print the run's id and exit; 'wait' or 'poll' carries on"},
    {"dry-run", 0, OPTION_FLAG, NULL, "print the scripts and the sbatch commands, and stop"},
    {"pr", 0, OPTION_COUNT, "N", "report on this pull request"},
    {"sha", 0, OPTION_TEXT, "SHA", "report on this commit; naming a fork's commit approves it"},
    {"ignore-inputs", 0, OPTION_FLAG, NULL, "take neither jobs nor mode from a dispatch's inputs"},
    {0},
};

const struct option_spec output_options[] = {
    {"result", 0, OPTION_PATH, "FILE", "copy result.json there"},
    {"archive", 0, OPTION_PATH, "FILE", "copy the archive, a .tar.gz, there"},
    {0},
};

const struct option_spec cron_options[] = {
    {"verbose", 'v', OPTION_FLAG, NULL, "say what happens, as on a terminal"},
    {0},
};

static bool is_among(const struct option_spec *spec, const struct option_spec *table)
{
    while (table->name && !text_same(table->name, spec->name))
        table++;
    return table->name;
}

void options_settings(const struct args *args, struct strv *settings)
{
    VEC_EACH (given, &args->options)
        if (is_among(given->spec, resource_options) || is_among(given->spec, job_options))
            strv_push_owned(settings, args_spell(given));
}

bool options_show_secret(const struct args *args)
{
    VEC_EACH (given, &args->options)
        if (text_same(given->spec->name, "secret") && strchr(given->value, '='))
            return true;
    return false;
}

int options_lease(const struct args *args, long *lease, struct error *err)
{
    if (args_has(args, "detach")) {
        for (const struct option_spec *option = output_options; option->name; option++)
            if (args_has(args, option->name))
                return fail(err, "a detached run has no %s yet; give --%s to 'slurm-ci wait'",
                            option->name, option->name);
        *lease = UNKNOWN;
        return 0;
    }
    *lease = args_number(args, "lease", LEASE_DEFAULT);
    return *lease < 1 ? fail(err, "--lease must be 1s or more") : 0;
}

struct outputs options_outputs(const struct args *args)
{
    return (struct outputs){args_text(args, "result"), args_text(args, "archive")};
}

static char *typed_command(const char *verb, const struct args *args)
{
    AUTO(strv) struct strv options = {0};

    VEC_EACH (given, &args->options)
        strv_push_owned(&options, args_spell(given));
    return command_text(verb, &options, &args->operands, &args->command);
}

static char *inputs_hint(const struct trigger *trigger)
{
    const char *source = "the mode comes from the dispatch's input 'mode'";

    if (!text_same(trigger->event.name, "workflow_dispatch") ||
        (!trigger->mode && !trigger->jobs.count))
        return NULL;
    if (trigger->jobs.count)
        source = trigger->mode ? "jobs and mode come from the dispatch's inputs 'jobs' and 'mode'"
                               : "the jobs come from the dispatch's input 'jobs'";
    return xasprintf("%s; if the workflow means something else by that, add --ignore-inputs (to "
                     "the action's 'args')",
                     source);
}

static int take_trigger(struct request *request, const struct trigger *trigger, struct error *err)
{
    request->names_hint = inputs_hint(trigger);
    if (request->names_hint && trigger->mode && name_check(trigger->mode, err) < 0)
        return fail(err, "%s; %s", err->text, request->names_hint);
    if (trigger->mode)
        replace(&request->mode, xstrdup(trigger->mode));
    request->rerun = trigger->verb == COMMENT_RERUN;
    request->cancels_pull = trigger->verb == COMMENT_CANCEL;
    strv_extend(request->rerun ? &request->rerun_jobs : &request->jobs, &trigger->jobs);
    shape_copy(&event_shape, &request->event, &trigger->event);
    shape_copy(&origin_shape, &request->origin, &trigger->origin);
    request->base_commit = xstrdup(trigger->base);
    request->report = trigger->report;
    request->skip_reason = xstrdup(trigger->skipped);
    return 0;
}

int options_request(struct request *request, struct trigger *trigger, const char *verb,
                    const struct args *args, const struct site *site, struct error *err)
{
    struct trigger_request wanted = {".",
                                     args_number(args, "pr", UNKNOWN),
                                     args_text(args, "sha"),
                                     args_has(args, "ignore-inputs"),
                                     args_has(args, "dry-run"),
                                     say_notifier};
    struct outputs outputs = options_outputs(args);
    AUTO(strv) struct strv settings = {0};

    request_init(request);
    options_settings(args, &settings);
    if (options_show_secret(args))
        say("other users of this host can read a command line; export the variable, and write "
            "only --secret NAME");
    if (request_apply(request, &settings, err) < 0 ||
        options_lease(args, &request->lease, err) < 0 || outputs_check(&outputs, err) < 0 ||
        trigger_resolve(trigger, &wanted, site, err) < 0 || take_trigger(request, trigger, err) < 0)
        return -1;
    if (repository_is_valid(request->origin.repository))
        replace(&request->origin.server, address_of_server(site));
    request->origin.command = typed_command(verb, args);
    request->detach = args_has(args, "detach");
    request->dry_run = wanted.dry_run;
    if (request->dry_run && request->rerun)
        request->skip_reason = xstrdup("the comment asks for a rerun");
    return 0;
}

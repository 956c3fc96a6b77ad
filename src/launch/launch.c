#include "launch/launch.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/budget.h"
#include "launch/preflight.h"
#include "script/script.h"
#include "slurm/sbatch.h"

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
    {"env", 0, OPTION_TEXT, "NAME[=VALUE]", "give the job this variable; may be repeated"},
    {"artifact", 0, OPTION_TEXT, "GLOB", "put these files into the archive; may be repeated"},
    {"artifact-name", 0, OPTION_TEXT, "NAME", "what the archive is called as an artifact"},
    {"junit", 0, OPTION_TEXT, "GLOB", "read these JUnit files; may be repeated"},
    {"min-tests", 0, OPTION_COUNT, "N", "fail unless that many tests ran"},
    {"infra-retries", 0, OPTION_COUNT, "N", "retries after a fault of the cluster (default: 1)"},
    {"queue-timeout", 0, OPTION_DURATION, "DURATION", "give up a job that waits this long"},
    {"accept-metrics", 0, OPTION_FLAG, NULL, "let this run's metrics start a new baseline"},
    {0},
};

void launch_request(struct plan_request *request, const struct args *args)
{
    *request = (struct plan_request){
        .file = text_or(args_text(args, "file"), ".slurm-ci.yml"),
        .target = args_text(args, "target"),
        .mode = args_text(args, "mode"),
        .min_tests = args_text(args, "min-tests"),
        .infra_retries = args_text(args, "infra-retries"),
        .notifier = say_notifier,
    };
    for (const struct option_spec *option = resource_options; option->name; option++)
        if (!text_same(option->name, "sbatch"))
            strmap_set(&request->slurm, option->name, args_text(args, option->name));
    args_list(args, "sbatch", &request->sbatch);
    args_list(args, "module", &request->modules);
    args_list(args, "artifact", &request->artifacts);
    args_list(args, "junit", &request->junit);
}

void plan_request_clear(struct plan_request *request)
{
    strv_clear(&request->command);
    strv_clear(&request->jobs);
    strmap_clear(&request->slurm);
    strv_clear(&request->sbatch);
    strv_clear(&request->modules);
    strv_clear(&request->artifacts);
    strv_clear(&request->junit);
}

static int read_variables(const struct args *args, struct strmap *variables, struct error *err)
{
    AUTO(strv) struct strv given = {0};

    args_list(args, "env", &given);
    VEC_EACH (text, &given) {
        char *value = *text;
        const char *name = strsep(&value, "=");

        if (!text_is_identifier(name))
            return fail(err, "--env: '%s' is no name of a variable; write NAME or NAME=VALUE",
                        name);
        if (!value && !getenv(name))
            return fail(err, "--env: '%s' is not set here; set it, or write --env %s=VALUE", name,
                        name);
        strmap_set(variables, name, value ? value : getenv(name));
    }
    return 0;
}

int launch_describe(struct run_spec *spec, const struct site *site, const struct args *args,
                    struct strmap *variables, struct error *err)
{
    if (read_variables(args, variables, err) < 0)
        return -1;
    spec->named_variables = variables->count;
    spec->queue_timeout = args_number(args, "queue-timeout", UNKNOWN);
    spec->file_delay = site->file_delay;
    spec->origin.sandbox = current_sandbox();
    spec->origin.accepts_metrics = args_has(args, "accept-metrics");
    if (!spec->origin.name)
        spec->origin.name = xstrdup(args_text(args, "name"));
    replace(&spec->artifact_name, xstrdup(args_text(args, "artifact-name")));
    sbatch_inherited(&spec->inherited);
    return 0;
}

char *launch_command_text(const char *command, const struct args *args)
{
    static const char passed_over[] = " result archive detach key lease artifact-name dry-run ";
    struct buf text = {0};

    buf_printf(&text, "slurm-ci %s", command);
    VEC_EACH (given, &args->options) {
        AUTO_FREE char *word = xasprintf(" %s ", given->spec->name);
        size_t shown = text_same(word, " env ") ? strcspn(given->value, "=") : strlen(given->value);
        AUTO_FREE char *value = xstrndup(given->value, shown);

        if (strstr(passed_over, word))
            continue;
        buf_printf(&text, " --%s", given->spec->name);
        if (given->spec->kind != OPTION_FLAG) {
            buf_putc(&text, *value == '-' ? '=' : ' ');
            quote_word(&text, value);
        }
    }
    buf_puts(&text, args->operands.count ? " " : "");
    quote_words(&text, &args->operands);
    buf_puts(&text, args->command.count ? " -- " : "");
    quote_words(&text, &args->command);
    return buf_take(&text);
}

int launch_publish(struct run *run, struct context *context, const struct args *args,
                   struct error *err)
{
    const struct plan *plan = &run->spec.plan;
    AUTO(strmap) struct strmap variables = {0};

    if (launch_describe(&run->spec, &context->site, args, &variables, err) < 0 ||
        (plan->jobs.count && preflight_check(&context->cluster, plan, err) < 0)) {
        errno = EINVAL;
        return -1;
    }
    if (budget_check(&context->store, &context->site.limits, plan, err) < 0)
        return -1;
    AUTO_FREE char *path = run_path(run, RUN_VARIABLES);
    AUTO_FREE char *exports = script_exports(&variables);
    if ((variables.count && file_replace(path, exports, err) < 0) || run_publish(run, err) < 0) {
        errno = EIO; /* a full quota is not the day's budget */
        return -1;
    }
    return 0;
}

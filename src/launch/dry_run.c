#include "launch/dry_run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/dir.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/say.h"
#include "engine/engine.h"
#include "launch/launch.h"
#include "launch/named_variables.h"
#include "plan/resources.h"
#include "slurm/sbatch.h"
#include "store/attempt.h"

/* As comments, so that what is printed for one job is a script that runs. */
static void print_comment(const char *label, const struct strv *words)
{
    AUTO(buf) struct buf text = {0};

    quote_words(&text, words);
    AUTO_FREE char *line = text_inert(buf_text(&text), 1 << 20);
    printf("# %s%s\n", label, line);
}

static void preview_job(const struct run *run, size_t index, const struct strv *variables)
{
    const struct job *job = &run->spec.plan.jobs.items[index];
    AUTO_FREE char *folder = attempt_folder(run, index, 1);
    AUTO_FREE char *script = engine_script(run, job, folder);
    AUTO_FREE char *path = path_join(folder, ATTEMPT_SCRIPT);
    AUTO_FREE char *log = path_join(folder, ATTEMPT_SLURM_LOG);
    AUTO_FREE char *workspace = run_workspace(run, job);
    AUTO_FREE char *slug = text_slug(job->name);
    AUTO_FREE char *name = xasprintf("%s.RUN.TOKEN", slug);
    AUTO(strv) struct strv argv = {0};

    sbatch_command(&(struct sbatch_request){name, path, log, workspace, &job->slurm}, &argv);
    secrets_hide_in(&run->spec.masked, &script);
    printf("%s%s\n", index ? "\n" : "", script);
    if (variables->count)
        print_comment("In the file env: ", variables);
    printf("# Job '%s' is submitted with:\n", job->name);
    print_comment("", &argv);
}

/* Those of --env as they were given, and the secrets. */
static void list_variables(const struct run_spec *spec, const struct request *request,
                           const struct strmap *variables, struct strv *shown)
{
    VEC_EACH (given, &request->env)
        strv_push_owned(shown, secrets_hide(&spec->masked, *given));
    VEC_EACH (pair, variables)
        if (strv_has(&spec->secret_names, pair->key) ||
            strmap_get(&request->secret_files, pair->key))
            strv_pushf(shown, "%s=" SECRET_MASK, pair->key);
}

int dry_run(struct run *run, const struct request *request, const struct site *site,
            struct error *err)
{
    const struct plan *plan = &run->spec.plan;
    AUTO(strmap) struct strmap variables = {0};
    AUTO(strmap) struct strmap env = {0};
    AUTO(strv) struct strv shown = {0};
    double hours = plan_gpu_hours(plan);

    if (named_variables_take(&run->spec, request, &variables, err) < 0 ||
        launch_environment(&env, plan, &variables, site, err) < 0)
        return -1;
    launch_describe(&run->spec, request, site);
    named_variables_confine(request, &variables, &env);
    list_variables(&run->spec, request, &variables, &shown);
    for (size_t i = 0; i < plan->jobs.count; i++)
        preview_job(run, i, &shown);
    fflush(stdout);
    if (!plan->jobs.count)
        say("dry run: skipped: %s", text_or(run->spec.skip_reason, "no job applies to this event"));
    else if (isfinite(hours))
        say("dry run: %zu job%s, which could cost up to %.6g GPU-hours; nothing was submitted",
            plan->jobs.count, plan->jobs.count == 1 ? "" : "s", round(hours * 100) / 100);
    else
        say("dry run: %zu job%s; without a time limit, only the partition bounds the GPU-hours; "
            "nothing was submitted",
            plan->jobs.count, plan->jobs.count == 1 ? "" : "s");
    return 0;
}

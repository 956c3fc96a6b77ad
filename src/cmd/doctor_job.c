#include "cmd/doctor_job.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/say.h"
#include "engine/verdict.h"
#include "launch/launch.h"
#include "plan/resources.h"
#include "slurm/setup.h"
#include "watch/watch.h"

enum {
    LEASE_SECONDS = 60
};

static const char *setting(const struct plan *plan, const char *name)
{
    return strmap_get(&plan->jobs.items[0].slurm, name);
}

/* Of a list of partitions, the first. Only those of the local cluster are known. */
static const struct partition *find_partition(const struct doctor_job *doctor,
                                              const struct plan *plan)
{
    const char *names = setting(plan, "partition");
    AUTO_FREE char *name = names ? xstrndup(names, strcspn(names, ",")) : NULL;

    if (setting(plan, "clusters"))
        return NULL;
    VEC_EACH (partition, doctor->partitions)
        if (name ? text_same(partition->name, name) : partition->is_default)
            return partition;
    return NULL;
}

static char *list_partitions(const struct doctor_job *doctor, bool with_gpus)
{
    AUTO(strv) struct strv names = {0};

    VEC_EACH (partition, doctor->partitions)
        if (!with_gpus || partition->gpus_per_node > 0)
            strv_push(&names, partition->name);
    return strv_join(&names, ", ");
}

/* What the user's options and the site make of `true`, with a GPU if there is one to have. */
static int make_plan(const struct doctor_job *doctor, struct request *request, struct plan *plan,
                     struct error *err)
{
    const struct site *site = &doctor->context->site;

    shape_copy(&request_shape, request, doctor->request);
    request->infra_retries = xstrdup("0");
    request->name = xstrdup("doctor");
    request->origin.trigger = xstrdup("doctor");
    request->lease = LEASE_SECONDS;
    strv_push(&request->command, "true");
    if (!strmap_get(&request->slurm, "time"))
        strmap_set(&request->slurm, "time", "2");
    if (launch_plan(plan, request, NULL, site, &say_notifier, err) < 0)
        return -1;

    const struct partition *partition = find_partition(doctor, plan);
    if (job_gpus(&plan->jobs.items[0]) > 0 || !partition || partition->gpus_per_node <= 0)
        return 0;
    plan_clear(plan);
    strmap_set(&request->slurm, "gpus-per-node", "1");
    return launch_plan(plan, request, NULL, site, &say_notifier, err);
}

static bool check_partition(const struct doctor_job *doctor, const struct plan *plan,
                            struct findings *findings)
{
    const struct partition *partition = find_partition(doctor, plan);
    const char *name = setting(plan, "partition");
    AUTO_FREE char *names = list_partitions(doctor, false);
    AUTO_FREE char *cure =
        xasprintf("choose with --partition, or 'partition' in the site file, among: %s", names);

    if (partition && text_same(partition->state, "UP")) {
        findings_add(findings, "partition", HEALTH_OK, NULL, "'%s' is up", partition->name);
        return true;
    }
    if (setting(plan, "clusters") ||
        (name && !partition && setup_may_rewrite(&doctor->context->cluster))) {
        findings_add(findings, "partition", HEALTH_SKIPPED, NULL,
                     "it is not one of this cluster's, so sbatch decides");
        return true;
    }
    if (partition)
        findings_add(findings, "partition", HEALTH_FAILED, cure, "'%s' is %s", partition->name,
                     partition->state);
    else if (name)
        findings_add(findings, "partition", HEALTH_FAILED, cure, "there is no partition '%s'",
                     name);
    else
        findings_add(findings, "partition", HEALTH_SKIPPED, NULL,
                     "none is named, and the cluster has no default");
    /* A site's submit filter may choose one. */
    return !name && !partition;
}

static void report_refusal(const char *words, struct findings *findings)
{
    if (strcasestr(words, "account") || strcasestr(words, "qos"))
        findings_add(findings, "account", HEALTH_FAILED,
                     "set 'account' and 'qos' in the site file; 'sacctmgr show associations "
                     "user=$USER' lists yours",
                     "%s", words);
    else if (strcasestr(words, "gres") || strcasestr(words, "gpus"))
        findings_add(findings, "gpus", HEALTH_FAILED,
                     "set 'gpu-option' or 'gpu-type' in the site file; where nodes are whole, "
                     "'gpu-option: none' and 'node-gpus'",
                     "%s", words);
    else
        findings_add(findings, "job", HEALTH_FAILED,
                     "change the options, or the defaults, target or limits in the site file; if "
                     "sbatch only means \"try later\", put its words in 'submit-busy' there",
                     "%s", words);
}

static void report_account(const struct plan *plan, struct findings *findings)
{
    const char *account = setting(plan, "account");
    const char *qos = setting(plan, "qos");
    AUTO_FREE char *whose =
        account ? xasprintf("the account '%s'", account) : xstrdup("your default account");
    AUTO_FREE char *with = qos ? xasprintf(" with the QOS '%s'", qos) : xstrdup("");

    findings_add(findings, "account", HEALTH_OK, NULL, "Slurm accepts %s%s", whose, with);
}

static bool lacks_gpus(const struct job_result *job)
{
    return job->verdict == VERDICT_INFRASTRUCTURE && job->gpu.found != UNKNOWN &&
           job->gpu.found < job->gpus;
}

/* Slurm saw no fault, and the script recorded nothing, or exited with 0 and its files were lost. */
static bool lacks_folder(const struct job_result *job)
{
    return job->verdict == VERDICT_INFRASTRUCTURE && job->slurm.nodes &&
           slurm_ran_out(&(struct slurm_job){.state = job->slurm.state}) &&
           (isnan(job->run_seconds) || text_same(job->slurm.state, "COMPLETED"));
}

/* Both return whether they have explained why the job did not pass. */

static bool report_folder(const struct run *run, const struct job_result *job,
                          struct findings *findings)
{
    const char *nodes = text_or(job->slurm.nodes, "the node");

    if (lacks_folder(job)) {
        findings_add(findings, "shared-folder", HEALTH_FAILED,
                     "set SLURM_CI_HOME to a folder with room that the compute nodes can write",
                     "%s cannot use '%s': %.*s", nodes, run->store.home,
                     (int)strcspn(job->reason, ";"), job->reason);
        return true;
    }
    if (job->gpu.found != UNKNOWN || (job->steps.count && job->steps.items[0].exit_code != UNKNOWN))
        findings_add(findings, "shared-folder", HEALTH_OK, NULL, "%s reads and writes '%s'", nodes,
                     run->store.home);
    return false;
}

static bool report_gpus(const struct doctor_job *doctor, const struct plan *plan,
                        const struct job_result *job, struct findings *findings)
{
    long wanted = job_gpus(&plan->jobs.items[0]);
    AUTO_FREE char *others = list_partitions(doctor, true);
    AUTO_FREE char *hint = xasprintf("to try some, give --partition one of: %s", others);
    AUTO_FREE char *notes = strv_join(&job->notes, "; ");

    if (lacks_gpus(job)) {
        findings_add(findings, "gpus", HEALTH_FAILED,
                     "tell the administrators; meanwhile 'exclude' in the site file keeps jobs off "
                     "that node",
                     "on %s, %s", text_or(job->slurm.nodes, "the node"), job->reason);
        return true;
    }
    if (job->verdict != VERDICT_PASSED)
        return false;
    if (job->gpu.found > wanted)
        findings_add(findings, "gpus", HEALTH_WARNING,
                     "set 'node-gpus' in the site file, so that the limits count them all",
                     "the job counted on %ld, and got %ld: %s", wanted, job->gpu.found,
                     text_or(job->gpu.model, "-"));
    else if (wanted == 0 && !*others)
        findings_add(findings, "gpus", HEALTH_SKIPPED,
                     "if the nodes have GPUs all the same, set 'gpu-option: none' and 'node-gpus' "
                     "in the site file",
                     "Slurm knows of none");
    else if (wanted == 0)
        findings_add(findings, "gpus", HEALTH_SKIPPED, doctor->request->target ? NULL : hint,
                     "the partition has none");
    else if (job->gpu.found >= wanted)
        findings_add(findings, "gpus", HEALTH_OK, NULL, "%ld working: %s, driver %s",
                     job->gpu.found, text_or(job->gpu.model, "-"), text_or(job->gpu.driver, "-"));
    else
        findings_add(findings, "gpus", HEALTH_WARNING,
                     getenv("SLURM_CI_SANDBOX")
                         ? "'slurm-ci sandbox --real-gpus' uses this machine's own"
                         : "if nvidia-smi comes with a module, add that to the target's 'modules'",
                     "Slurm granted %ld; %s", wanted, text_or(notes, "nothing confirms it"));
    return false;
}

static void report_job(const struct run *run, const struct job_result *job,
                       struct findings *findings)
{
    const char *advice = "try again";

    if (job->verdict == VERDICT_PASSED) {
        findings_add(findings, "job", HEALTH_OK, NULL, "job %s ran after %s in the queue",
                     job->slurm.id, duration_text(job->queue_seconds).text);
        return;
    }
    if (job->verdict == VERDICT_FAILED)
        advice = "correct 'modules' or 'setup' in the site file";
    else if (job->verdict == VERDICT_INFRASTRUCTURE && !job->slurm.nodes)
        advice = "try again with a longer --queue-timeout, or on another partition";
    else if (job->verdict == VERDICT_INFRASTRUCTURE)
        advice = "try again; a run moves to another node by itself, as often as 'infra-retries' "
                 "says, and 'exclude' in the site file keeps jobs off one that stays bad";
    AUTO_FREE char *cure = xasprintf("%s; see 'slurm-ci logs %s'", advice, run->id);
    findings_add(findings, "job", HEALTH_FAILED, cure, "%s",
                 text_or(job->reason, "it did not end"));
}

static void report(const struct doctor_job *doctor, const struct run *run,
                   const struct job_result *job, struct findings *findings)
{
    if (job->verdict == VERDICT_REFUSED) {
        report_refusal(job->reason, findings);
        return;
    }
    if (job->slurm.id)
        report_account(&run->spec.plan, findings);
    if (!report_folder(run, job, findings) && !report_gpus(doctor, &run->spec.plan, job, findings))
        report_job(run, job, findings);
}

void doctor_job_run(const struct doctor_job *doctor, struct findings *findings)
{
    const struct watch how = {.cancels = true, .quiet = true, .inner = true};
    struct context *context = doctor->context;
    AUTO(request) struct request request = {0};
    AUTO(plan) struct plan plan = {0};
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};
    struct error err;

    if (make_plan(doctor, &request, &plan, &err) < 0) {
        report_refusal(err.text, findings);
        return;
    }
    if (!check_partition(doctor, &plan, findings))
        return;
    if (run_begin(&run, &context->store, &err) < 0) {
        findings_add(findings, "shared-folder", HEALTH_FAILED,
                     "set SLURM_CI_HOME to a folder that you and the compute nodes can write", "%s",
                     err.text);
        return;
    }
    shape_copy(&plan_shape, &run.spec.plan, &plan);
    run.spec.workspace = xstrdup(run.folder);
    if (launch_publish(&run, context, &request, &err) < 0) {
        report_refusal(err.text, findings);
        run_remove(&context->store, run.id, NULL);
        return;
    }
    say("waiting up to %s for a trial job to start",
        duration_text((double)run.spec.queue_timeout).text);
    if (watch_run(&run, context, &how, &result, &err) < 0)
        findings_add(findings, "job", HEALTH_FAILED, "try again", "%s", err.text);
    else
        report(doctor, &run, &result.jobs.items[0], findings);
}

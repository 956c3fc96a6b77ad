#include "script/script.h"

#include <string.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/quote.h"
#include "base/template.h"
#include "base/text.h"
#include "checks/checks.h"
#include "plan/resources.h"
#include "plan/variable.h"
#include "plan/warning_signal.h"
#include "script/batch.h"
#include "script/devices.h"
#include "script/exports.h"
#include "script/pattern.h"
#include "slurm/sbatch.h"

/* Appends `COMMAND || OTHERWISE`, with the text as the command's standard input. */
static void put_with_input(struct buf *out, const char *command, const char *otherwise,
                           const char *text)
{
    if (strchr(text, '\r')) { /* sbatch would take it for a DOS file */
        buf_printf(out, "%s <<<", command);
        quote_word(out, text);
        buf_printf(out, " || %s\n", otherwise);
        return;
    }
    /* No text holds its own digest. */
    AUTO_FREE char *digest = strstr(text, "END") ? digest_of(text) : NULL;
    AUTO_FREE char *mark = xasprintf("END%.32s", text_or(digest, ""));
    buf_printf(out, "%s <<'%s' || %s\n%s%s%s\n", command, mark, otherwise, text,
               text_ends(text, "\n") ? "" : "\n", mark);
}

static void put_saved(struct buf *out, const char *name, const char *text)
{
    AUTO_FREE char *command = xasprintf("    ci_save %s", name);

    put_with_input(out, command, "ci_unsaved", text);
}

static void put_setting(struct buf *out, const char *name, const char *value)
{
    buf_printf(out, "%s=", name);
    quote_word(out, text_or(value, ""));
    buf_putc(out, '\n');
}

static void put_exports(struct buf *out, const char *indent, const struct strmap *variables)
{
    VEC_EACH (pair, variables) {
        buf_printf(out, "%sexport ", indent);
        put_setting(out, pair->key, pair->value);
    }
}

/* In a container these must be set again, or the image's own values would win. */
static void put_container_variables(struct buf *out, const char *indent,
                                    const struct strmap *variables)
{
    if (!variables->count)
        return;
    buf_printf(out, "%scontainer_variables+=(", indent);
    VEC_EACH (pair, variables)
        buf_printf(out, "%s%s", pair == variables->items ? "" : " ", pair->key);
    buf_puts(out, ")\n");
}

static void put_call(struct buf *out, const char *function, const struct strv *words)
{
    buf_printf(out, "    %s%s", function, words->count ? " " : "");
    quote_words(out, words);
    buf_putc(out, '\n');
}

static void add_origin(struct strmap *own, const struct job *job, const struct script_place *place)
{
    const struct origin *origin = place->origin;
    const char *commit = job->side == SIDE_BEFORE ? place->base_commit : origin->commit;
    AUTO_FREE char *pull = origin->pull_request > 0 ? xasprintf("%ld", origin->pull_request) : NULL;

    strmap_set(own, "SLURM_CI_REPOSITORY", text_or(origin->repository, ""));
    strmap_set(own, "SLURM_CI_COMMIT", text_or(commit, ""));
    strmap_set(own, "SLURM_CI_BRANCH", text_or(origin->branch, ""));
    strmap_set(own, "SLURM_CI_BASE", text_or(place->base_commit, ""));
    strmap_set(own, "SLURM_CI_PR", text_or(pull, ""));
    strmap_set(own, "SLURM_CI_EVENT", text_or(origin->event, ""));
    strmap_set(own, "SLURM_CI_SITE", text_or(origin->site, ""));
}

/* What came through sbatch stays as it is, since Slurm or a plugin may have added to it. */
static void put_inherited(struct buf *out, const struct script_place *place)
{
    buf_puts(out, "if [[ ${1-} != step && ! ${" SBATCH_EXPORTED_MARK "-} ]]; then\n");
    VEC_EACH (pair, place->inherited) {
        buf_puts(out, "    ");
        if (text_starts(pair->key, "SLURM_CONF"))
            buf_printf(out, "[[ ${%s-} ]] || ", pair->key);
        buf_puts(out, "export ");
        put_setting(out, pair->key, pair->value);
    }
    buf_puts(out, "    ci_read_environment\nfi\nunset " SBATCH_EXPORTED_MARK "\n");
}

static void put_own_variables(struct buf *out, const struct plan *plan, const struct job *job,
                              const struct script_place *place)
{
    AUTO(strmap) struct strmap own = {0};
    AUTO_FREE char *shard = xasprintf("%ld", MAX(job->shard, 0));
    AUTO_FREE char *shards = xasprintf("%ld", MAX(job->shards, 1));
    size_t side = job->side ? strlen(side_names[job->side]) + 1 : 0;

    add_origin(&own, job, place);
    strmap_set(&own, "CI", "true");
    strmap_set(&own, "SLURM_CI_RUN", place->run);
    strmap_set(&own, "SLURM_CI_CACHE", place->cache);
    strmap_set(&own, "SLURM_CI_JOB", job->name + side);
    strmap_set(&own, "SLURM_CI_MODE", plan->mode);
    strmap_set(&own, "SLURM_CI_VARIANT", text_or(job->variant, ""));
    strmap_set(&own, "SLURM_CI_SHARD", shard);
    strmap_set(&own, "SLURM_CI_SHARD_NAME", text_or(job->shard_name, shard));
    strmap_set(&own, "SLURM_CI_SHARDS", shards);
    strmap_set(&own, "SLURM_CI_SIDE", side_names[job->side]);
    put_exports(out, "", &own);
    buf_puts(out, "export SLURM_CI_OUT=$ci_dir/out SLURM_SUBMIT_DIR=$ci_workspace\n");
    buf_puts(out, "ci_own_path=$PATH\n");
}

static void put_warning(struct buf *out, const struct job *job)
{
    struct warning_signal warning = warning_signal_parse(strmap_get(&job->slurm, "signal"));

    if (warning.wanted)
        buf_printf(out, "ci_warning=%d ci_warning_sent=%d\n", warning.wanted, warning.sent);
    else
        buf_puts(out, "ci_warning='' ci_warning_sent=0\n");
    buf_printf(out, "ci_requeues_itself=%d\n", job->steps.items->batch.requeues_itself);
}

static void put_settings(struct buf *out, const struct plan *plan, const struct job *job,
                         const struct script_place *place)
{
    long lease = MAX(place->lease, 0);

    put_setting(out, "ci_run_dir", place->run_folder);
    put_setting(out, "ci_dir", place->folder);
    put_setting(out, "ci_workspace", place->workspace);
    buf_printf(out, "ci_lease=%ld ci_guard_period=%ld ci_file_delay=%ld\n", lease,
               lease ? MAX(MIN(lease / 5, 10), 1) : 10, place->file_delay);
    buf_printf(out, "ci_log_kib=%ld\n", place->log_limit / 1024);
    put_warning(out, job);
    devices_put_gpus(out, job);
    put_setting(out, "ci_image", job->container);
    if (job->container) {
        put_setting(out, "ci_images", place->images);
        put_setting(out, "ci_runtime", runtime_names[plan->container_runtime]);
    }
    put_inherited(out, place);
    put_own_variables(out, plan, job, place);
}

static void put_environment(struct buf *out, const struct job *job,
                            const struct script_place *place)
{
    AUTO(buf) struct buf variables = {0};

    put_exports(&variables, "    ", &job->env);
    if (place->named_variables)
        buf_puts(&variables, "    ci_named_variables\n");
    buf_printf(out, "\nci_before_setup() {\n%s", buf_text(&variables));
    if (job->setup)
        put_saved(out, "setup.sh", job->setup);
    buf_puts(out, "    :\n}\n\nci_after_setup() {\n");
    if (job->modules.count) {
        put_call(out, "ci_modules", &job->modules);
        buf_puts(out, buf_text(&variables)); /* what the user sets beats a module's */
    }
    buf_puts(out, "    ci_launch=()\n}\n");
}

static void put_prepare(struct buf *out, const struct job *job, const struct script_place *place)
{
    if (!job->prepare && !job->container)
        return;
    buf_puts(out, "\n# On the submitting host\nci_step_0() {\n");
    put_saved(out, "0.sh", text_or(job->prepare, ":"));
    exports_put(out, job, NULL, &place->named);
    buf_puts(out, "}\n");
}

/* One call for each level, since a level is expanded only after the one above it is fresh. */
static void put_refresh(struct buf *out, const char *pattern)
{
    for (const char *end = pattern; *end;) {
        end += strcspn(end, "/");
        bool last = !*end;
        end += !last;
        AUTO_FREE char *part = xstrndup(pattern, (size_t)(end - pattern));

        if (last && strpbrk(basename(part), "*?[") && !strchr(basename(part), '$'))
            return;
        buf_puts(out, "    ci_refresh_paths ");
        pattern_quote(out, part);
        buf_putc(out, '\n');
    }
}

/* Seconds to wait for a filter of the step's output, such as tee, after the step has exited. */
static long output_patience(const struct step *step, const struct script_place *place)
{
    return step_checks_output(step) || step_has_reports(step) ? MAX(place->file_delay, 10) : 10;
}

/* Appends a call of ci_files, and adds the variables that it needs. */
static void put_files(struct buf *out, const char *kind, const char *pattern, struct strv *names)
{
    put_refresh(out, pattern);
    buf_printf(out, "    ci_files %s ", kind);
    pattern_quote(out, pattern);
    buf_putc(out, '\n');
    variable_names(pattern, names);
}

static void put_step(struct buf *out, const struct job *job, size_t number,
                     const struct script_place *place)
{
    const struct step *step = &job->steps.items[number - 1];
    AUTO_FREE char *title = text_line(step->name, 200);
    AUTO(buf) struct buf files = {0};
    AUTO(strv) struct strv names = {0};

    VEC_EACH (pattern, &step->junit)
        put_files(&files, "junit", *pattern, &names);
    VEC_EACH (metric, &step->metrics) {
        AUTO_FREE char *kind = xasprintf("metric%td", metric - step->metrics.items);

        if (metric->file)
            put_files(&files, kind, metric->file, &names);
    }
    VEC_EACH (pattern, &job->artifacts)
        variable_names(*pattern, &names);
    step_variables(step, &names);

    buf_printf(out, "\n# Step '%s'\n", title);
    if (files.length)
        buf_printf(out, "ci_files_%zu() {\n    ci_refresh_paths \"$PWD/\"\n%s}\n", number,
                   files.data);
    buf_printf(out, "ci_step_%zu() {\n", number);
    if (number == 1 && job_may_have_gpus(job))
        buf_puts(out, "    ci_check_gpus\n");
    put_exports(out, "    ", &step->env);
    exports_put(out, job, step, &place->named);
    if (files.length || names.count)
        put_call(out, "ci_keep_variables", &names);
    if (files.length)
        buf_puts(out, "    ci_list_old_files\n");
    if (job->container) {
        put_container_variables(out, "    ", &job->env);
        put_container_variables(out, "    ", &step->env);
        devices_put_mounts(out, job);
    }
    if (step->srun || job->container)
        buf_printf(out, "    ci_launcher %d\n", step->srun);
    if (step->srun && step_checks_output(step))
        buf_printf(out, "    ci_await_tasks_output %ld\n", output_patience(step, place));
    if (step->run) {
        AUTO_FREE char *name = xasprintf("%zu.sh", number);

        put_saved(out, name, step->run);
        if (step->srun || job->container)
            buf_printf(out, "    ci_exec bash -eo pipefail \"$ci_dir/steps/%s\"\n", name);
    } else if (step->script) {
        put_saved(out, "slurm_script", step->script);
        batch_put_setup(out, job, step, output_patience(step, place));
        buf_puts(out, "    ci_exec ");
        quote_words(out, &step->interpreter);
        put_call(out, "\"$ci_dir/steps/slurm_script\"", &step->argv);
    } else {
        put_call(out, "ci_exec", &step->argv);
    }
    buf_puts(out, "}\n");
}

static void put_artifacts(struct buf *out, const struct job *job)
{
    buf_printf(out, "\n%s\nci_step_count=%zu\nci_artifacts() {\n", template_text("artifacts.sh"),
               job->steps.count);
    VEC_EACH (pattern, &job->artifacts) {
        AUTO(strv) struct strv pieces = {0};

        pattern_split(*pattern, &pieces);
        put_call(out, "ci_artifact", &pieces);
    }
    buf_puts(out, "}\n");
}

char *script_render(const struct plan *plan, const struct job *job,
                    const struct script_place *place)
{
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf library = {0};
    AUTO(buf) struct buf settings = {0};
    AUTO(buf) struct buf steps = {0};
    AUTO_FREE char *title = text_line(job->name, 200);
    struct buf script = {0};

    buf_printf(&library, "%s\n%s\n%s", template_text("job-output.sh"), template_text("job-nfs.sh"),
               template_text("job-step.sh"));
    buf_printf(&library, "\n%s", template_text("job-environment.sh"));
    if (job->steps.items->script)
        buf_printf(&library, "\n%s", template_text("job-script.sh"));
    if (job->exports.count)
        buf_printf(&library, "\n%s", template_text("job-export.sh"));
    if (job_has_reports(job))
        buf_printf(&library, "\n%s", template_text("job-reports.sh"));
    devices_put_library(&library, job);
    if (job->container)
        buf_printf(&library, "\n%s", template_text("container.sh"));
    if (job->artifacts.count)
        put_artifacts(&library, job);
    if (place->shell)
        buf_printf(&library, "\n%s", template_text("job-shell.sh"));
    put_settings(&settings, plan, job, place);
    put_environment(&settings, job, place);
    put_prepare(&settings, job, place);
    for (size_t i = 0; i < job->steps.count; i++) {
        const struct step *step = &job->steps.items[i];

        put_step(&settings, job, i + 1, place);
        buf_printf(&steps, "%sci_run %zu %ld %s %ld", i ? "\n" : "", i + 1, MAX(step->timeout, 0),
                   step->always ? "always" : "normally", output_patience(step, place));
    }
    strmap_set(&values, "LIBRARY", library.data);
    strmap_set(&values, "RUN", place->run);
    strmap_set(&values, "JOB", title);
    strmap_set(&values, "SETTINGS", settings.data);
    strmap_set(&values, "STEPS", place->shell ? "ci_hold" : buf_text(&steps));
    template_render(&script, "job.sh", &values);
    return buf_take(&script);
}

char *script_pair(const char *first, const char *second)
{
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf scripts = {0};
    struct buf script = {0};

    put_with_input(&scripts, "cat >\"$work/1.sh\"", "exit", first);
    put_with_input(&scripts, "cat >\"$work/2.sh\"", "exit", second);
    strmap_set(&values, "SCRIPTS", scripts.data);
    template_render(&script, "job-pair.sh", &values);
    return buf_take(&script);
}

char *script_exports(const struct strmap *variables)
{
    struct buf text = {0};

    put_exports(&text, "", variables);
    put_container_variables(&text, "", variables);
    return buf_take(&text);
}

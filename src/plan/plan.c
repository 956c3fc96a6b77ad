#include "plan/plan.h"
#include "base/text.h"

const char *const better_names[3] = {NULL, "higher", "lower"};
const char *const side_names[3] = {NULL, "before", "after"};
const char *const runtime_names[2] = {"apptainer", "pyxis"};

#define SHAPE_OF struct value_check
static const struct field value_check_fields[] = {
    FIELD(TEXT, match), FIELD(TEXT, min),      FIELD(TEXT, max),
    FIELD(TEXT, count), FIELD(TEXT, distinct),
};
const struct shape value_check_shape = SHAPE(value_check_fields);
#undef SHAPE_OF

#define SHAPE_OF struct metric
static const struct field metric_fields[] = {
    FIELD(TEXT, name),      FIELD(TEXT, match), FIELD(TEXT, file),
    FIELD(TEXT, benchmark), FIELD(TEXT, field), FIELD(ENUM, better, NAMES(better_names)),
    FIELD(REAL, tolerance), FIELD(TEXT, min),   FIELD(TEXT, max),
};
const struct shape metric_shape = SHAPE(metric_fields);
#undef SHAPE_OF

#define SHAPE_OF struct fault_signs
static const struct field fault_signs_fields[] = {
    FIELD(STRV, exit_codes),
    FIELD(STRV, match),
};
const struct shape fault_signs_shape = SHAPE(fault_signs_fields);
#undef SHAPE_OF

#define SHAPE_OF struct batch
static const struct field batch_fields[] = {
    FIELD(TEXT, job_name),        FIELD(TEXT, folder),
    FIELD(TEXT, input),           FIELD(TEXT, output),
    FIELD(TEXT, error),           FIELD(BOOL, appends),
    FIELD(TEXT, export_list),     FIELD(BOOL, exports_only_list),
    FIELD(STRV, exported_names),  FIELD(STRMAP, variables),
    FIELD(BOOL, requeues_itself),
};
const struct shape batch_shape = SHAPE(batch_fields);
#undef SHAPE_OF

#define SHAPE_OF struct step
static const struct field step_fields[] = {
    FIELD(TEXT, name),
    FIELD(TEXT, run),
    FIELD(STRV, argv),
    FIELD(TEXT, script),
    FIELD(STRV, interpreter),
    FIELD_AS(NULL, STRUCT, batch, .shape = &batch_shape),
    FIELD(BOOL, srun),
    FIELD(BOOL, always),
    FIELD(LONG, timeout),
    FIELD(STRMAP, env),
    FIELD(STRV, junit),
    FIELD(TEXT, min_tests),
    FIELD(TEXT, max_skipped),
    FIELD(BOOL, gpu_used),
    FIELD(BOOL, all_gpus_used),
    FIELD(VEC, values, .shape = &value_check_shape),
    FIELD(VEC, metrics, .shape = &metric_shape),
    FIELD(STRUCT, infrastructure, .shape = &fault_signs_shape),
    FIELD(BOOL, repeat),
};
const struct shape step_shape = SHAPE(step_fields);
#undef SHAPE_OF

#define SHAPE_OF struct job_cache
static const struct field job_cache_fields[] = {
    FIELD(STRV, paths),
    FIELD(STRV, key_files),
};
static const struct shape job_cache_shape = SHAPE(job_cache_fields);
#undef SHAPE_OF

#define SHAPE_OF struct job
static const struct field job_fields[] = {
    FIELD(TEXT, name),
    FIELD(TEXT, base),
    FIELD(TEXT, group),
    FIELD(TEXT, variant),
    FIELD(LONG, shard),
    FIELD(TEXT, shard_name),
    FIELD(LONG, shards),
    FIELD(TEXT, target),
    FIELD(TEXT, workspace),
    FIELD(BOOL, lasting),
    FIELD(TEXT, copy_of),
    FIELD(STRUCT, cache, .shape = &job_cache_shape),
    FIELD(STRMAP, slurm),
    FIELD(STRV, modules),
    FIELD(STRMAP, env),
    FIELD(TEXT, setup),
    FIELD(TEXT, prepare),
    FIELD(TEXT, container),
    FIELD(STRV, mounts),
    FIELD(LONG, node_gpus),
    FIELD(LONG, most_node_gpus),
    FIELD(VEC, steps, .shape = &step_shape),
    FIELD(STRV, artifacts),
    FIELD(STRV, needs),
    FIELD(BOOL, allow_failure),
    FIELD(LONG, infra_retries),
    FIELD(LONG, max_parallel),
    FIELD(ENUM, side, NAMES(side_names)),
    FIELD(BOOL, carried),
    FIELD(TEXT, partner),
    FIELD(LONG, prepare_timeout),
    FIELD(LONG, preempt_retries),
    FIELD(STRV, exports),
    FIELD(BOOL, always),
    FIELD(LONG, queue_timeout),
    FIELD(LONG, retries),
    FIELD(STRUCT, infrastructure, .shape = &fault_signs_shape),
};
const struct shape job_shape = SHAPE(job_fields);
#undef SHAPE_OF

#define SHAPE_OF struct plan
static const struct field plan_fields[] = {
    FIELD(TEXT, mode),
    FIELD(ENUM, container_runtime, NAMES(runtime_names)),
    FIELD(TEXT, base_commit),
    FIELD(BOOL, expect_red_green),
    FIELD(BOOL, fail_fast),
    FIELD(TEXT, uncached),
    FIELD(BOOL, git_history),
    FIELD(BOOL, no_cache),
    FIELD(VEC, jobs, .shape = &job_shape),
};
const struct shape plan_shape = SHAPE(plan_fields);
#undef SHAPE_OF

bool job_has_name(const struct job *job, const char *name)
{
    return !name || text_same(job->name, name) || text_same(job->base, name) ||
           text_same(job->group, name);
}

void job_clear(struct job *job)
{
    shape_clear(&job_shape, job);
}

void plan_clear(struct plan *plan)
{
    shape_clear(&plan_shape, plan);
}

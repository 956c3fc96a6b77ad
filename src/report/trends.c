#include "report/trends.h"

#include <math.h>

#include "base/text.h"
#include "result/job_key.h"

#define SHAPE_OF struct trend_point
static const struct field point_fields[] = {
    FIELD(TEXT, run),
    FIELD(TEXT, commit),
    FIELD(REAL, value),
    FIELD(BOOL, regressed),
};
static const struct shape point_shape = SHAPE(point_fields);
#undef SHAPE_OF

#define SHAPE_OF struct trend
static const struct field trend_fields[] = {
    FIELD(TEXT, repository),
    FIELD(TEXT, branch),
    FIELD(TEXT, mode),
    FIELD(TEXT, job),
    FIELD(TEXT, target),
    FIELD(TEXT, gpu_model),
    FIELD(BOOL, sandbox),
    FIELD(STRUCT, latest, .shape = &metric_result_shape),
    FIELD(VEC, points, .shape = &point_shape),
};
const struct shape trend_shape = SHAPE(trend_fields);
#undef SHAPE_OF

bool trends_want(const struct result *result)
{
    const struct origin *origin = &result->origin;

    return origin->pull_request <= 0 && !result->comparison.base &&
           !text_same(origin->trigger, "bisect");
}

static struct trend *find(struct trends *trends, const char *job, const struct trend *like,
                          bool begin)
{
    const char *const key[] = {job, like->branch, like->latest.name};
    long number = keys_number(&trends->keys, key, COUNT_OF(key), begin);

    if (number == UNKNOWN || number >= TRENDS_MAX)
        return NULL;
    if ((size_t)number == trends->all.count)
        shape_copy(&trend_shape, VEC_PUSH(&trends->all), like);
    return &trends->all.items[number];
}

void trends_add(struct trends *trends, const struct result *result, const char *branch,
                size_t points, bool begin)
{
    VEC_EACH (job, &result->jobs) {
        AUTO_FREE char *key = job_key(JOB_KEY_METRICS, &result->origin, result->mode, job);

        VEC_EACH (metric, &job->metric_details) {
            const struct trend like = {result->origin.repository,
                                       (char *)branch,
                                       result->mode,
                                       job->name,
                                       job->target,
                                       job->gpu.model,
                                       result->origin.sandbox,
                                       *metric};
            struct trend *trend = isnan(metric->value) ? NULL : find(trends, key, &like, begin);

            if (trend && trend->points.count < points)
                *VEC_PUSH(&trend->points) =
                    (struct trend_point){xstrdup(result->run), xstrdup(result->origin.commit),
                                         metric->value, metric->regressed};
        }
    }
}

void trends_clear(struct trends *trends)
{
    VEC_EACH (trend, &trends->all)
        shape_clear(&trend_shape, trend);
    free(trends->all.items);
    keys_clear(&trends->keys);
    *trends = (struct trends){0};
}

#include "report/trends.h"

#include <math.h>

#include "base/text.h"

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
    {.kind = FIELD_STRUCT, .offset = offsetof(struct trend, key), .shape = &job_key_shape},
    FIELD(TEXT, branch),
    FIELD(STRUCT, latest, .shape = &metric_result_shape),
    FIELD(VEC, points, .shape = &point_shape),
};
const struct shape trend_shape = SHAPE(trend_fields);
#undef SHAPE_OF

bool trends_want(const struct result *result)
{
    const struct origin *origin = &result->origin;

    return !origin->uncommitted && origin->pull_request <= 0 && !result->comparison.base &&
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
        struct job_key key = job_key_of(&result->origin, result->mode, job);
        AUTO_FREE char *text = job->metric_details.count ? job_key_text(key) : NULL;

        VEC_EACH (metric, &job->metric_details) {
            const struct trend like = {key, (char *)branch, *metric};
            struct trend *trend =
                isnan(metric->value) || job->carried_from ? NULL : find(trends, text, &like, begin);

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

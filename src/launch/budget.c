#include "launch/budget.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "plan/resources.h"
#include "store/history.h"

static const double DAY = 86400;
/* A run that ended within the day may have been created long before. */
static const double LONGEST_RUN = 7 * 86400;

static bool add_spent(struct result *result, void *context)
{
    if (result->origin.sandbox == (current_sandbox() != NULL) &&
        clock_parse(result->finished) > clock_wall() - DAY)
        *(double *)context += fmax(result->gpu_seconds, 0) / 3600;
    return true;
}

static double reserved_hours(const struct store *store)
{
    AUTO(strv) struct strv ids = {0};
    double hours = 0;

    store_active_runs(store, &ids, NULL);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (!store_run_is_finished(store, *id) && run_open(&run, store, *id, NULL) == 0 &&
            text_same(run.spec.sandbox, current_sandbox()) &&
            isfinite(plan_gpu_hours(&run.spec.plan)))
            hours += plan_gpu_hours(&run.spec.plan);
    }
    return hours;
}

int budget_check(const struct store *store, const struct limits *limits, const struct plan *plan,
                 struct error *err)
{
    double limit = limits->gpu_hours_per_day;
    double cost = plan_gpu_hours(plan);
    double spent = 0;

    if (isnan(limit) || cost <= 0)
        return 0;
    if (cost > limit)
        return fail_as(err, ERROR_INPUT,
                       "the run could cost %.3g GPU-hours, and the site's gpu-hours-per-day is "
                       "%.3g; ask for less time or fewer GPUs",
                       cost, limit);
    if (history_each_head(store, clock_wall() - LONGEST_RUN, add_spent, &spent, err) < 0)
        return -1;
    double reserved = reserved_hours(store);
    if (spent + reserved + cost <= limit)
        return 0;
    return fail_as(
        err, ERROR_NO_BUDGET,
        "the site's gpu-hours-per-day of %.3g has no room for this run's %.3g: the last 24 "
        "hours used %.3g, and unfinished runs may use %.3g more",
        limit, cost, spent, reserved);
}

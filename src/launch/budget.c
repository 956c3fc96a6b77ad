#include "launch/budget.h"

#include <math.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/lock.h"
#include "base/signals.h"
#include "base/text.h"
#include "plan/resources.h"
#include "store/history.h"

static const double DAY = 86400;
/* A run that ended within the day may have been created long before. */
static const double LONGEST_RUN = 7 * 86400;

static const struct lock_rules lock_rules = {STORE_BUDGET_LOCK, .patience = 120};
/* Longer than the patience, so that it outlasts an owner that died on another host. */
static const double LOCK_WAIT = 180;

struct tally {
    struct numbers reserved; /* the GPU-hours that each unfinished run could cost, by its id */
    double spent;
};

static void tally_clear(struct tally *tally)
{
    VEC_EACH (run, &tally->reserved)
        free(run->name);
    free(tally->reserved.items);
}

static int add_reserved(struct tally *tally, const struct store *store, struct error *err)
{
    AUTO(strv) struct strv ids = {0};

    if (store_active_runs(store, &ids, err) < 0)
        return -1;
    VEC_EACH (id, &ids) {
        AUTO_FREE char *folder = store_run_path(store, *id, NULL);
        AUTO(run) struct run run = {0};

        dir_refresh(folder); /* another host may have published it a moment ago */
        if (!store_run_is_finished(store, *id) && run_open(&run, store, *id, NULL) == 0 &&
            text_same(run.spec.sandbox, current_sandbox()) &&
            isfinite(plan_gpu_hours(&run.spec.plan)))
            *VEC_PUSH(&tally->reserved) =
                (struct number){xstrdup(*id), plan_gpu_hours(&run.spec.plan)};
    }
    return 0;
}

static bool add_spent(struct result *result, void *context)
{
    struct tally *tally = context;

    VEC_EACH (run, &tally->reserved)
        if (text_same(run->name, result->run))
            run->value = 0;
    if (result->origin.sandbox == (current_sandbox() != NULL) &&
        clock_parse(result->finished) > clock_wall() - DAY)
        tally->spent += fmax(result->gpu_seconds, 0) / 3600;
    return true;
}

static bool applies(const struct limits *limits, const struct plan *plan)
{
    return !isnan(limits->gpu_hours_per_day) && plan_gpu_hours(plan) > 0;
}

int budget_could_fit(const struct limits *limits, const struct plan *plan, struct error *err)
{
    if (plan_gpu_hours(plan) > limits->gpu_hours_per_day)
        return fail_as(err, ERROR_INPUT,
                       "the run could cost %.3g GPU-hours, and the site's gpu-hours-per-day is "
                       "%.3g; ask for less time or fewer GPUs",
                       plan_gpu_hours(plan), limits->gpu_hours_per_day);
    return 0;
}

int budget_check(const struct store *store, const struct limits *limits, const struct plan *plan,
                 struct error *err)
{
    double limit = limits->gpu_hours_per_day;
    double cost = plan_gpu_hours(plan);
    AUTO(tally) struct tally tally = {0};
    double reserved = 0;

    if (!applies(limits, plan))
        return 0;
    if (budget_could_fit(limits, plan, err) < 0)
        return -1;
    /* A run enters the history before it counts as finished, so in this order none is missed. */
    if (add_reserved(&tally, store, err) < 0 ||
        history_each_head(store, clock_wall() - LONGEST_RUN, add_spent, &tally, err) < 0)
        return -1;
    VEC_EACH (run, &tally.reserved)
        reserved += run->value;
    if (tally.spent + reserved + cost <= limit)
        return 0;
    return fail_as(
        err, ERROR_NO_BUDGET,
        "the site's gpu-hours-per-day of %.3g has no room for this run's %.3g: the last 24 "
        "hours used %.3g, and unfinished runs may use %.3g more",
        limit, cost, tally.spent, reserved);
}

static int wait_for_lock(struct lock *lock, const struct store *store, struct error *err)
{
    double deadline = clock_now() + LOCK_WAIT;
    int taken;

    while ((taken = lock_take(lock, store->home, &lock_rules, err)) == 0) {
        if (signals_count())
            return fail_as(err, ERROR_STOPPED, "stopped while waiting for the day's budget");
        if (clock_now() > deadline)
            return fail_as(err, ERROR_LATER,
                           "cannot check the day's budget: the process that '%s/%s' names has "
                           "held it for %s",
                           store->home, lock_rules.name, duration_text(LOCK_WAIT).text);
        clock_sleep(0.05);
    }
    return taken;
}

int budget_publish(struct run *run, const struct limits *limits, struct error *err)
{
    AUTO(lock) struct lock lock = {0};

    if (applies(limits, &run->spec.plan) &&
        (wait_for_lock(&lock, &run->store, err) < 0 ||
         budget_check(&run->store, limits, &run->spec.plan, err) < 0))
        return -1;
    return run_publish(run, err);
}

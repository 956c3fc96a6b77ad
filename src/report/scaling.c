#include "report/scaling.h"

#include <math.h>

#include "base/text.h"
#include "report/words.h"

#define SHAPE_OF struct scaling_point
static const struct field point_fields[] = {
    FIELD(TEXT, variant), FIELD(LONG, gpus),     FIELD(REAL, value),
    FIELD(REAL, ratio),   FIELD(REAL, speed_up), FIELD(REAL, efficiency),
};
static const struct shape point_shape = SHAPE(point_fields);
#undef SHAPE_OF

#define SHAPE_OF struct scaling_study
static const struct field study_fields[] = {
    FIELD(TEXT, job),
    FIELD(TEXT, metric),
    FIELD(VEC, points, .shape = &point_shape),
};
static const struct shape study_shape = SHAPE(study_fields);
#undef SHAPE_OF

#define SHAPE_OF struct scaling
static const struct field scaling_fields[] = {FIELD(VEC, studies, .shape = &study_shape)};
const struct shape scaling_shape = SHAPE(scaling_fields);
#undef SHAPE_OF

/* A job that stopped early would look fast, so only a passing one has a run time here. */
static double measure(const struct job_result *job, const struct metric_result *like)
{
    if (!like)
        return job->verdict == VERDICT_PASSED ? job->run_seconds : NAN;
    VEC_EACH (metric, &job->metric_details)
        if (text_same(metric->name, like->name))
            return metric->value;
    return NAN;
}

static double finite_or_nan(double value)
{
    return isfinite(value) ? value : NAN;
}

static void set_ratios(struct scaling_study *study, enum better better)
{
    const struct scaling_point *first = study->points.items;
    bool gpus_differ = false;

    VEC_EACH (point, &study->points)
        gpus_differ |= point->gpus != first->gpus;
    VEC_EACH (point, &study->points) {
        point->ratio = finite_or_nan(point->value / first->value);
        if (!gpus_differ || better == BETTER_NEITHER)
            continue;
        point->speed_up = finite_or_nan(better == BETTER_HIGHER ? point->ratio : 1 / point->ratio);
        if (first->gpus > 0 && point->gpus > 0)
            point->efficiency = point->speed_up * (double)first->gpus / (double)point->gpus;
    }
}

static void add_study(struct scaling *scaling, const struct view *variants,
                      const struct metric_result *like)
{
    struct scaling_study study = {xstrdup(variants->items->base), like ? xstrdup(like->name) : 0};
    AUTO(view) struct view group = {0};
    size_t known = 0;

    while (view_next_group(&group, variants)) {
        struct scaling_point *point = shape_push(&point_shape, &study.points);

        point->variant = xstrdup(group.items->variant);
        point->gpus = group.items->gpus;
        point->value = 0;
        VEC_EACH (job, &group)
            point->value += measure(job, like) / (double)group.count;
        known += !isnan(point->value);
    }
    set_ratios(&study, like ? like->better : BETTER_LOWER);
    if (known > 1)
        *VEC_PUSH(&scaling->studies) = study;
    else
        shape_clear(&study_shape, &study);
}

static void add_job(struct scaling *scaling, const struct view *variants)
{
    const struct job_result *fullest = variants->items;

    VEC_EACH (job, variants)
        if (job->metric_details.count > fullest->metric_details.count)
            fullest = job;
    VEC_EACH (metric, &fullest->metric_details)
        add_study(scaling, variants, metric);
    if (!fullest->metric_details.count)
        add_study(scaling, variants, NULL);
}

void scaling_collect(struct scaling *scaling, const struct view *view)
{
    for (size_t at = 0; at < view->count;) {
        struct view variants = {.result = view->result, .items = view->items + at};

        while (at < view->count && text_same(view->items[at].base, variants.items->base)) {
            variants.count++;
            at++;
        }
        if (variants.items->variant)
            add_job(scaling, &variants);
    }
}

static void factor_cell(struct table *table, double factor)
{
    if (isnan(factor))
        table_text(table, NULL);
    else
        table_cell(table, TONE_PLAIN, "%.*fx", factor < 0.1 ? 3 : 2, factor);
}

static void add_row(struct table *table, const struct scaling_study *study,
                    const struct scaling_point *point)
{
    struct words value = (study->metric ? words_number : words_duration)(point->value);

    table_text(table, point->variant);
    table_text(table, point->gpus > 0 ? words_number((double)point->gpus).text : NULL);
    table_text(table, text_or(value.text, "-"));
    factor_cell(table, point->ratio);
    factor_cell(table, point->speed_up);
    if (isnan(point->efficiency))
        table_text(table, NULL);
    else
        table_cell(table, TONE_PLAIN, "%.0f%%", point->efficiency * 100);
}

void scaling_tables(struct tables *tables, const struct scaling *scaling, size_t rows)
{
    struct table *table = NULL;
    size_t total = 0;
    size_t shown = 0;

    VEC_EACH (study, &scaling->studies) {
        total += study->points.count;
        if (shown >= rows)
            continue;
        AUTO_FREE char *title = xasprintf("Variants of %s: %s", text_or(study->job, ""),
                                          text_or(study->metric, "run time"));
        table = tables_add(tables, title, "variant|>GPUs|>value|>ratio|>speed-up|>efficiency");
        VEC_EACH (point, &study->points)
            if (table->rows.count < rows)
                add_row(table, study, point);
        shown += table->rows.count;
    }
    if (table)
        table_left_out(table, shown, total);
}

void scaling_clear(struct scaling *scaling)
{
    shape_clear(&scaling_shape, scaling);
}

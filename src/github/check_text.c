#include "github/check_text.h"

#include <string.h>

#include "base/buf.h"
#include "base/digest.h"
#include "base/text.h"
#include "github/commit_page.h"
#include "http/json.h"
#include "report/markdown.h"
#include "result/job_key.h"
#include "result/run_verdict.h"
#include "result/test_place.h"

enum {
    NAME_MAX_BYTES = 200,
    ANNOTATIONS_MAX = 50,
    TITLE_MAX = 255,
    MESSAGE_MAX = 4096,
};

/* Branch protection lets "neutral" and "skipped" pass, so what was not tested is neither. */
static const struct {
    const char *conclusion;
    enum commit_state state;
} outcomes[VERDICT_COUNT] = {
    [VERDICT_NONE] = {"cancelled", COMMIT_ERROR},
    [VERDICT_REFUSED] = {"action_required", COMMIT_ERROR},
    [VERDICT_FAILED] = {"failure", COMMIT_FAILURE},
    [VERDICT_OUT_OF_MEMORY] = {"failure", COMMIT_FAILURE},
    [VERDICT_TIMEOUT] = {"timed_out", COMMIT_FAILURE},
    [VERDICT_CANCELLED] = {"cancelled", COMMIT_ERROR},
    [VERDICT_INFRASTRUCTURE] = {"action_required", COMMIT_ERROR},
    [VERDICT_PASSED] = {"success", COMMIT_SUCCESS},
    [VERDICT_SKIPPED] = {"cancelled", COMMIT_ERROR},
};

enum commit_state commit_state_of(enum verdict verdict)
{
    return outcomes[verdict].state;
}

static const char *common_target(const struct view *view)
{
    VEC_EACH (job, view)
        if (!text_same(job->target, view->items->target))
            return NULL;
    return view->items->target;
}

/* "only a b" where the run has only some of the job's shards, else NULL. */
static char *picked_shards(const struct view *view, const struct plan *plan)
{
    AUTO(buf) struct buf text = {0};

    VEC_EACH (job, &plan->jobs)
        if (!view->whole && text_same(job->group, job_group(view->items)) &&
            job->shards > (long)view->count)
            buf_printf(&text, "%s %s", text.length ? "" : "only", job->shard_name);
    return text.length ? buf_take(&text) : NULL;
}

char *check_name_fit(const char *name)
{
    AUTO_FREE char *start = text_line(name, NAME_MAX_BYTES);

    if (text_same(start, name))
        return STEAL(start);
    AUTO_FREE char *digest = digest_of(name);
    return xasprintf("%s %.8s", start, digest);
}

/* Runs that test one commit in different ways must not replace each other's verdicts. */
char *check_name(const struct result *result, const char *group, const char *target,
                 const char *shards)
{
    AUTO_FREE char *label = job_key_label(result, group, target, shards);
    AUTO_FREE char *name = xasprintf(PAGE_PREFIX "/%s", label);

    return check_name_fit(name);
}

static char *name_of_check(const struct view *view, const struct plan *plan)
{
    AUTO_FREE char *shards = picked_shards(view, plan);

    return check_name(view->result, view->whole ? "compare" : job_group(view->items),
                      common_target(view), shards);
}

void check_text_make(struct check_text *text, const struct view *view, const struct plan *plan)
{
    const struct result *result = view->result;
    const char *group = view->whole ? NULL : job_group(view->items);
    bool is_check = group || result->comparison.base;
    /* A run can end before its jobs do, as when it is refused. */
    bool cut_short = result->state == STATE_FINISHED && view->state != STATE_FINISHED;
    enum verdict verdict = view->verdict;

    if (cut_short)
        verdict = verdict_is_bad(result->verdict) ? result->verdict : VERDICT_NONE;
    *text = (struct check_text){
        .name = is_check ? name_of_check(view, plan) : NULL,
        .is_check = is_check,
        .group = cut_short ? NULL : group,
        .final = cut_short || view->state == STATE_FINISHED,
        .phase = view->state == STATE_RUNNING ? "in_progress" : "queued",
        .state = COMMIT_PENDING,
    };
    text->title = markdown_description(result, text->group);
    if (text->final) {
        text->phase = view->allowed ? "neutral" : outcomes[verdict].conclusion;
        text->state = view->allowed ? COMMIT_SUCCESS : commit_state_of(verdict);
    }
}

void check_text_set_state(struct check_text *text, enum commit_state state)
{
    static const char *const phases[] = {[COMMIT_SUCCESS] = "success",
                                         [COMMIT_PENDING] = "in_progress",
                                         [COMMIT_ERROR] = "action_required",
                                         [COMMIT_FAILURE] = "failure"};

    text->state = state;
    text->phase = phases[state];
    text->final = state != COMMIT_PENDING;
}

void check_text_clear(struct check_text *text)
{
    free(text->name);
    free(text->title);
    *text = (struct check_text){0};
}

static json_t *annotation_of(const struct test_case *test, const char *path, bool allowed)
{
    json_t *annotation = must(json_pack("{s:I,s:I,s:s}", "start_line", (json_int_t)test->line,
                                        "end_line", (json_int_t)test->line, "annotation_level",
                                        allowed ? "warning" : "failure"));

    json_set_text(annotation, "path", path);
    json_set_cut(annotation, "title", test->name, TITLE_MAX);
    json_set_cut(annotation, "message", text_or(test->message, "failed"), MESSAGE_MAX);
    return annotation;
}

json_t *check_text_annotations(const struct view *view)
{
    json_t *annotations = must(json_array());

    VEC_EACH (job, view) {
        VEC_EACH (test, &job->failed_tests) {
            AUTO_FREE char *path = test_place_path(view->result, test);

            if (job->side != SIDE_BEFORE && path && json_array_size(annotations) < ANNOTATIONS_MAX)
                json_array_append_new(annotations, annotation_of(test, path, job_is_allowed(job)));
        }
    }
    return annotations;
}

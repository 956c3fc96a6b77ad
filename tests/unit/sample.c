#include "sample.h"

#include <string.h>

#include "base/buf.h"
#include "base/dir.h"
#include "result/run_verdict.h"
#include "unit.h"

void sample_result(struct result *result, const char *json)
{
    AUTO_FREE char *text = xstrdup(json);
    struct error err;

    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    if (shape_parse(&result_shape, result, text, &err) < 0)
        fail_msg("%s", err.text);
    result->format = RESULT_FORMAT;
    if (!result->run)
        result->run = xstrdup("20261225-114210-k3x9");
    VEC_EACH (job, &result->jobs) {
        if (job->verdict != VERDICT_NONE)
            job->state = STATE_FINISHED;
        if (job->verdict != VERDICT_NONE && job->exit_code == UNKNOWN)
            job->exit_code = verdict_exit_code(job->verdict);
    }
    if (result->verdict == VERDICT_NONE)
        result_conclude(result);
    else
        result->state = STATE_FINISHED;
}

void sample_shards(struct result *result, size_t shards, size_t period)
{
    AUTO(buf) struct buf json = {0};

    buf_puts(&json, "{'jobs':[");
    for (size_t i = 0; i < shards; i++) {
        bool bad = i % period == period - 1;
        const char *verdict = bad ? "failed" : "passed";

        buf_printf(&json,
                   "%s{'name':'big/%zu','base':'big','group':'big','verdict':'%s','reason':'why',"
                   "'queue_seconds':%zu,'run_seconds':60,'gpu_seconds':60,'notes':['said by all'],"
                   "'attempts':[{'submitted':0,'queue_seconds':%zu,'run_seconds':60}],"
                   "'steps':[{'name':'test','exit_code':%d,'verdict':'%s','started':0,"
                   "'seconds':60}],'tests':{'total':100,'failed':%d,'skipped':0},"
                   "'metric_details':[{'name':'rate','value':1,'tolerance':0.1}],'failed_tests':[",
                   i ? "," : "", i, verdict, i, i, bad, verdict, bad * 100);
        for (int test = 0; bad && test < 100; test++)
            buf_printf(&json, "%s{'name':'case_%zu_%d','file':'t.cu','line':%d}", test ? "," : "",
                       i, test, test + 1);
        buf_puts(&json, "]}");
    }
    buf_puts(&json, "]}");
    sample_result(result, json.data);
}

void sample_run(struct run *run, const char *home)
{
    AUTO(store) struct store store = {path_absolute(home)};

    assert_int_equal(run_begin(run, &store, NULL), 0);
    for (int i = 0; i < 500; i++)
        shape_push(&job_shape, &run->spec.plan.jobs);
}

void sample_evidence(char *path, const char *text)
{
    unit_write(path, text);
    free(path);
}

size_t sample_count(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

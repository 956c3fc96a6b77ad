#include "planning.h"

#include <stdio.h>

#include "base/buf.h"
#include "unit.h"

int planning_make(struct plan *plan, const char *jobs, const char *site,
                  const struct plan_request *request, struct error *err)
{
    AUTO(site) struct site loaded = {0};
    struct plan_request full = request ? *request : (struct plan_request){0};

    full.file = "jobs.yml";
    if (jobs)
        unit_write("jobs.yml", jobs);
    if (site)
        unit_write("site.yml", site);
    unsetenv("SLURM_CI_SANDBOX");
    if (site_load_file(&loaded, site ? "site.yml" : NULL, err) < 0)
        return -1;
    return plan_make(plan, &full, &loaded, err);
}

void planning_must(struct plan *plan, const char *jobs, const char *site,
                   const struct plan_request *request)
{
    struct error err;

    if (planning_make(plan, jobs, site, request, &err) < 0)
        fail_msg("%s", err.text);
}

const char *planned(const char *jobs, const char *site, const struct plan_request *request)
{
    static struct error text;
    AUTO(plan) struct plan plan = {0};
    AUTO(buf) struct buf out = {0};

    if (planning_make(&plan, jobs, site, request, &text) < 0)
        return text.text;
    VEC_EACH (job, &plan.jobs) {
        AUTO(strv) struct strv options = {0};

        buf_printf(&out, "%s%s", out.length ? "; " : "", job->name);
        if (job->workspace)
            buf_printf(&out, "@%s", job->workspace);
        VEC_EACH (option, &job->slurm)
            strv_pushf(&options, " %s=%s", option->key, option->value);
        strv_sort(&options);
        VEC_EACH (option, &options)
            buf_puts(&out, *option);
    }
    snprintf(text.text, sizeof(text.text), "%s", buf_text(&out));
    return text.text;
}

void planning_hear(void *buf, const char *text)
{
    buf_printf(buf, "%s\n", text);
}

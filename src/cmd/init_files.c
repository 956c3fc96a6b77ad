#include "cmd/init_files.h"

#include <glob.h>
#include <regex.h>
#include <string.h>

#include "base/file.h"
#include "base/template.h"
#include "base/text.h"
#include "plan/yaml_node.h"

static const char makefiles[] = "{GNUmakefile,makefile,Makefile}";

/* The first file that matches, or NULL. */
static char *find(const char *pattern)
{
    glob_t found = {0};
    char *path = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? xstrdup(found.gl_pathv[0]) : NULL;

    globfree(&found);
    return path;
}

static bool has(const char *pattern)
{
    AUTO_FREE char *path = find(pattern);

    return path != NULL;
}

static bool has_goal(const char *goal)
{
    AUTO_FREE char *path = find(makefiles);
    AUTO_FREE char *rule = xasprintf("^([^#=:\t]* )?%s( [^#=:]*)?:([^=]|$)", goal);
    AUTO(buf) struct buf text = {0};
    regex_t regex;

    if (!path || file_read(path, 16 << 20, &text, NULL) < 0 ||
        regcomp(&regex, rule, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&regex, buf_text(&text), 0, NULL, 0) == 0;
    regfree(&regex);
    return found;
}

/* A Python project often has a makefile that does not run its tests. */
static const char *detect(void)
{
    if (has("CMakeLists.txt"))
        return "cmake";
    if (has_goal("check") || has_goal("test"))
        return "make";
    if (has("{pytest.ini,pyproject.toml,setup.py,tox.ini,conftest.py,{,test/,tests/}test_*.py}"))
        return "pytest";
    return has(makefiles) ? "make" : NULL;
}

/* Appends a YAML scalar, with a backslash before each character of `escaped`. */
static void put_scalar(struct buf *out, const char *text, const char *escaped)
{
    AUTO_FREE char *slug = text_slug(text);
    bool plain = strcmp(slug, text) == 0 && strcmp(text, "null") != 0 &&
                 !(*escaped && strchr("0123456789", *text));

    buf_puts(out, plain ? "" : "'");
    for (; *text; text++)
        buf_printf(out, "%s%c", *text == '\'' ? "'" : strchr(escaped, *text) ? "\\" : "", *text);
    buf_puts(out, plain ? "" : "'");
}

static void put_entry(struct buf *out, const char *start, const char *value)
{
    buf_puts(out, start);
    put_scalar(out, value, "");
    buf_putc(out, '\n');
}

/* The template ends the last line of `steps`. */
static char *render(const char *name, struct strmap *values, struct buf *steps)
{
    struct buf text = {0};

    buf_truncate(steps, steps->length - 1);
    strmap_set(values, "STEPS", buf_text(steps));
    template_render(&text, name, values);
    return buf_take(&text);
}

char *init_files_job_file(const struct init_files *settings, struct error *err)
{
    const char *kind = settings->kind ? settings->kind : detect();
    AUTO(strv) struct strv kinds = {0};
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf resources = {0};
    AUTO(buf) struct buf steps = {0};

    strv_push_all(&kinds, "cmake", "make", "pytest", NULL);
    if (!kind || !strv_has(&kinds, kind)) {
        if (kind)
            fail_unknown(err, "kind of project", kind, &kinds);
        else
            fail(err, "this folder has no CMakeLists.txt, makefile or Python tests: run it at the "
                      "top of the project, or choose with --kind cmake, make or pytest");
        return NULL;
    }
    if (settings->target)
        put_entry(&resources, "    target: ", settings->target);
    buf_puts(&resources, "    slurm: # any long option of sbatch\n");
    if (settings->partition)
        put_entry(&resources, "      partition: ", settings->partition);
    buf_printf(&resources, "      %sgpus-per-node: 1\n      cpus-per-task: 4\n      time: %ldm\n",
               settings->gpus ? "" : "# ", settings->minutes);
    strmap_set(&values, "RESOURCES", buf_text(&resources));
    strmap_set(&values, "GOAL", has_goal("check") ? "check" : "test");
    AUTO_FREE char *template = xasprintf("init/%s.yml", kind);
    template_render(&steps, template, &values);
    return render("init/job.yml", &values, &steps);
}

char *init_files_workflow(const struct init_files *settings)
{
    AUTO(strmap) struct strmap values = {0};
    AUTO(buf) struct buf branch = {0};
    AUTO(buf) struct buf steps = {0};

    put_scalar(&branch, settings->branch, "+!");
    strmap_set(&values, "BRANCH", buf_text(&branch));
    if (settings->action) {
        put_entry(&steps, "      - uses: ", settings->action);
        buf_puts(&steps, "        with:\n          upload-report: true\n");
    } else {
        buf_puts(&steps, template_text("init/plain-steps.yml"));
    }
    return render("init/workflow.yml", &values, &steps);
}

#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/context.h"
#include "cli/say.h"
#include "cmd/ssh_option.h"
#include "report/terminal.h"
#include "report/usage.h"
#include "store/workspace.h"
#include "watch/watch.h"

enum {
    RECENT_DEFAULT = 20,
    NAMES_MAX = 48
};

static const struct option_spec options[] = {
    {"limit", 'n', OPTION_COUNT, "N", "how many recent runs to list (default: 20)"},
    {"json", 0, OPTION_FLAG, NULL, "print JSON; for one run, its result.json"},
    {0},
};

struct overview {
    long format;
    VEC(struct result) runs; /* newest first */
    struct usage usage;
};

#define SHAPE_OF struct overview
static const struct field overview_fields[] = {
    FIELD(LONG, format),
    FIELD(VEC, runs, .shape = &result_shape),
    FIELD(STRUCT, usage, .shape = &usage_shape),
};
static const struct shape overview_shape = SHAPE(overview_fields);

static void overview_clear(struct overview *overview)
{
    shape_clear(&overview_shape, overview);
}

static void add_user(struct strmap *users, const struct run *run, const struct job *job)
{
    AUTO_FREE char *folder = run_workspace(run, job);
    bool gone = run_is_finished(run) && !workspace_has_files(run, job);
    AUTO_FREE char *place = xasprintf("%s%s", folder, gone ? " (its files are gone)" : "");
    const char *before = strmap_get(users, place);
    AUTO_FREE char *names =
        xasprintf("%s%s%s", text_or(before, ""), before ? ", " : "", job->group);

    strmap_set(users, place, names);
}

/* A row for each folder. A job's shards share one, and a carried job has none in this run. */
static void put_workspaces(struct buf *text, const struct run *run)
{
    AUTO(tables) struct tables tables = {0};
    struct table *table = tables_add(&tables, "Workspaces", "|");
    AUTO(strmap) struct strmap users = {0};
    const char *group = NULL;

    VEC_EACH (job, &run->spec.plan.jobs) {
        if (job->carried || text_same(job->group, group))
            continue;
        add_user(&users, run, job);
        group = job->group;
    }
    VEC_EACH (pair, &users) {
        AUTO_FREE char *names = text_line(pair->value, NAMES_MAX);

        table_cell(table, TONE_QUIET, "%s", names);
        table_text(table, pair->key);
    }
    tables_tidy(&tables);
    terminal_tables(text, &tables, wants_colour(1));
}

static int show_run(struct context *context, const struct args *args, struct buf *text,
                    struct error *err)
{
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};

    if (context_open_run(context, args->operands.items[0], &run, err) < 0 ||
        watch_peek(&run, context, true, &result, err) < 0)
        return -1;
    if (args_has(args, "json")) {
        AUTO_FREE char *json = result_format(&result);

        buf_puts(text, json);
        return 0;
    }
    terminal_summary(text, &result, wants_colour(1));
    put_workspaces(text, &run);
    return 0;
}

static int show_recent(struct context *context, const struct args *args, struct buf *text,
                       struct error *err)
{
    size_t limit = (size_t)args_number(args, "limit", RECENT_DEFAULT);
    AUTO(overview) struct overview overview = {.format = 1};
    AUTO(strv) struct strv ids = {0};

    if (store_runs(&context->store, &ids, err) < 0 ||
        usage_collect(&overview.usage, &context->store, err) < 0)
        return -1;
    for (size_t i = ids.count; i-- > 0 && overview.runs.count < limit;) {
        AUTO(run) struct run run = {0};
        struct result result = {0};

        if (run_open(&run, &context->store, ids.items[i], NULL) == 0 &&
            watch_peek(&run, context, false, &result, NULL) >= 0)
            *VEC_PUSH(&overview.runs) = result;
        else
            result_clear(&result);
    }
    if (args_has(args, "json")) {
        AUTO_FREE char *json = shape_format(&overview_shape, &overview, SHAPE_PUBLIC);

        buf_puts(text, json);
        return 0;
    }
    if (overview.runs.count)
        terminal_runs(text, overview.runs.items, overview.runs.count, wants_colour(1));
    else
        say("there is no run in '%s'", context->store.home);
    usage_text(text, &overview.usage, wants_colour(1));
    return 0;
}

static int run_status(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(buf) struct buf text = {0};

    if (ssh_destination(args))
        return ssh_pass_on("status", args, err);
    if (context_load(&context, err) < 0 ||
        (args->operands.count ? show_run : show_recent)(&context, args, &text, err) < 0)
        return -1;
    fputs(buf_text(&text), stdout);
    return 0;
}

const struct command status_command = {
    .name = "status",
    .summary = "show one run, or the recent ones and what they cost",
    .usage = "[OPTIONS] [RUN]",
    .description = "Shows the state or the verdict of a run, and its workspaces; without RUN, the "
                   "recent runs, the last "
                   "nights and the GPU-hours used. It changes nothing, and exits with 0 whatever "
                   "the verdict.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci status\nslurm-ci status --json last | jq .verdict",
    .groups = {{"Options", options}, {"Over ssh", ssh_options}},
    .max_operands = 1,
    .run = run_status,
};

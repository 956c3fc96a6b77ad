#include "base/text.h"
#include "cli/command.h"
#include "engine/supervisor.h"

static int run_supervise(const struct args *args, struct error *err)
{
    char **words = args->operands.items;
    AUTO(run) struct run run = {0};
    struct supervisor_order order = {&run, (size_t)text_count(words[2]),
                                     .slots = text_count(words[4])};

    if (run_open(&run, &(struct store){words[0]}, words[1], err) < 0)
        return -1;
    while (order.work < WORK_COUNT && !text_same(words[3], supervisor_work_names[order.work]))
        order.work++;
    if (order.job >= run.spec.plan.jobs.count || order.work == WORK_COUNT || order.slots < 1)
        return fail(err, "run %s has no such work", run.id);
    return supervisor_main(&order, err);
}

const struct command supervise_command = {
    .name = SUPERVISOR_COMMAND,
    .summary = "prepare a job in the background",
    .usage = "STATE-FOLDER RUN JOB-INDEX WORK SLOTS",
    .description = "slurm-ci starts this itself. It is no part of the interface.",
    .examples = "",
    .min_operands = 5,
    .max_operands = 5,
    .run = run_supervise,
};

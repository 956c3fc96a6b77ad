/* Asks the controller for the caller's jobs. This is a program of its own because libslurm may
 * exit or block, and because it stops loading when the site upgrades Slurm. */
#include "config.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

#include "slurm/helper/protocol.h"
#include "slurm/job.h"

/* The library exports this, but no public header declares it. */
#ifdef HAVE_SLURM_JOB_STATE_REASON_STRING
#define reason_name slurm_job_state_reason_string
#else
#define reason_name slurm_job_reason_string
#endif
const char *reason_name(enum job_state_reason reason);

static const char *state_name(uint32_t state)
{
    static const char *const names[] = {
        [JOB_PENDING] = "PENDING",     [JOB_RUNNING] = "RUNNING",     [JOB_SUSPENDED] = "SUSPENDED",
        [JOB_COMPLETE] = "COMPLETED",  [JOB_CANCELLED] = "CANCELLED", [JOB_FAILED] = "FAILED",
        [JOB_TIMEOUT] = "TIMEOUT",     [JOB_NODE_FAIL] = "NODE_FAIL", [JOB_PREEMPTED] = "PREEMPTED",
        [JOB_BOOT_FAIL] = "BOOT_FAIL", [JOB_DEADLINE] = "DEADLINE",   [JOB_OOM] = "OUT_OF_MEMORY",
    };

    return state < COUNT_OF(names) ? names[state] : "UNKNOWN";
}

static long known_time(time_t time)
{
    return time > 0 && time < (time_t)NO_VAL ? (long)time : UNKNOWN;
}

static void print_job(const slurm_job_info_t *info)
{
    uint32_t state = info->job_state & JOB_STATE_BASE;
    AUTO(slurm_job)
    struct slurm_job job = {
        .id = xasprintf("%u", info->job_id),
        .name = xstrdup(info->name),
        .state = xstrdup(state_name(state)),
        .completing = state > JOB_SUSPENDED && (info->job_state & JOB_COMPLETING),
        .reason =
            slurm_job_text(info->state_desc ? info->state_desc : reason_name(info->state_reason)),
        .nodes = slurm_job_text(info->nodes),
#ifdef HAVE_SLURM_JOB_INFO_T_FAILED_NODE
        .failed_node = slurm_job_text(info->failed_node),
#endif
        .partition = slurm_job_text(info->partition),
        .submit_time = known_time(info->submit_time),
        .start_time = known_time(info->start_time),
        .end_time = state > JOB_SUSPENDED ? known_time(info->end_time) : UNKNOWN,
    };

    slurm_job_set_status(&job, info->exit_code);
    slurm_job_set_gpus(&job, job.nodes ? info->tres_alloc_str : NULL);
    if (known_time(info->preempt_time) != UNKNOWN)
        slurm_job_note_preemption(&job, info->suspend_time != 0);
    AUTO_FREE char *line = shape_format(&slurm_job_shape, &job, SHAPE_PRIVATE);
    fputs(line, stdout);
}

static int give_up(int cause)
{
    fprintf(stderr, "%s\n", slurm_strerror(cause));
    switch (cause) {
    case SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR:
    case SLURM_COMMUNICATIONS_CONNECTION_ERROR:
    case SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT:
    case ESLURM_IN_STANDBY_MODE:
        return HELPER_NO_CONTROLLER;
    default:
        return EX_UNAVAILABLE;
    }
}

static int print_jobs(const char *part)
{
    job_info_msg_t *jobs = NULL;

    slurm_init(NULL);
    /* Without these flags it takes two requests, and misses jobs in hidden partitions. */
    if (slurm_load_job_user(&jobs, getuid(), SHOW_ALL | SHOW_LOCAL) != 0)
        return give_up(errno);
    for (uint32_t i = 0; i < jobs->record_count; i++) {
        const slurm_job_info_t *info = &jobs->job_array[i];

        if (info->user_id == getuid() && info->name && strstr(info->name, part))
            print_job(info);
    }
    fputs(HELPER_LAST_LINE, stdout);
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : EX_IOERR;
}

int main(int argc, char **argv)
{
    if (argc != 3 || strcmp(argv[1], "jobs") != 0) {
        fputs("usage: " HELPER_NAME " jobs PART-OF-NAME\n", stderr);
        return EX_USAGE;
    }
    /* The library's exit handlers only cost time, and what it has allocated is no leak. */
    _exit(print_jobs(argv[2]));
}

#include "engine/slurm_messages.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    TAIL_BYTES = 1024 * 1024
};

/* Appends what follows `marker` on each of the log's last lines that has it. */
static void find_messages(const char *log, const char *marker, struct strv *messages)
{
    AUTO_CLOSE int fd = file_open_untrusted(log);
    AUTO_FREE char *text = xcalloc(TAIL_BYTES + 1, 1);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    ssize_t got = pread(fd, text, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0);
    const char *end = text + (got > 0 ? got : 0);

    for (const char *at = text; (at = memmem(at, (size_t)(end - at), marker, strlen(marker)));) {
        at += strlen(marker);
        size_t length = strcspn(at, "\n");
        strv_push_owned(messages, xstrndup(at, length));
        at += length;
    }
}

static bool any_has(const struct strv *messages, const char *first, const char *second)
{
    VEC_EACH (message, messages)
        if (strstr(*message, first) && strstr(*message, second))
            return true;
    return false;
}

static bool tells_of_memory(const struct strv *messages)
{
    return any_has(messages, "Detected ", " oom-kill event") ||
           any_has(messages, "Detected ", " oom_kill event") ||
           any_has(messages, ": task", ": Out Of Memory");
}

const char *slurm_messages_state(const char *log)
{
    static const char *const causes[][2] = {
        {" DUE TO TIME LIMIT", "TIMEOUT"},     {" DUE TO PREEMPTION", "PREEMPTED"},
        {" DUE TO NODE FAILURE", "NODE_FAIL"}, {" DUE TO JOB REQUEUE", "PREEMPTED"},
        {" CANCELLED AT ", "CANCELLED"},
    };
    AUTO(strv) struct strv messages = {0};

    find_messages(log, "error: ", &messages);
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (any_has(&messages, "*** JOB ", causes[i][0]))
            return causes[i][1];
    return tells_of_memory(&messages) ? "OUT_OF_MEMORY" : NULL;
}

bool slurm_messages_prolog_failed(const char *log)
{
    AUTO(strv) struct strv messages = {0};

    find_messages(log, "Error running slurm prolog", &messages);
    return messages.count;
}

/* Of "HOST: task 1: Exited with exit code 3" or "HOST: tasks 0-3: Segmentation fault". */
static long task_status(const char *message)
{
    static const char exited[] = "Exited with exit code ";
    const char *tasks = strstr(message, ": task");
    const char *how = tasks ? strstr(tasks + 1, ": ") : NULL;

    if (!how)
        return UNKNOWN;
    how += 2;
    if (text_starts(how, exited))
        return text_count(how + strlen(exited));
    for (int number = 1; number <= SIGSYS; number++)
        if (text_starts(how, strsignal(number)))
            return 128 + number;
    return UNKNOWN;
}

static bool is_kill(long status)
{
    return status == 128 + SIGTERM || status == 128 + SIGKILL;
}

void slurm_messages_explain_step(const char *log, bool launched, struct step_record *step)
{
    AUTO(strv) struct strv messages = {0};

    find_messages(log, "srun: error: ", &messages);
    step->out_of_memory = tells_of_memory(&messages);
    /* srun gives the highest status, which is that of the tasks that it has killed itself. */
    VEC_EACH (message, &messages) {
        long status = task_status(*message);

        if (launched && is_kill(step->exit_code) && status > 0 && status <= 255 && !is_kill(status))
            step->exit_code = status;
    }
}

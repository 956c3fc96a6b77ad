#include "slurm/sbatch.h"

#include <string.h>

#include "base/text.h"
#include "plan/warning_signal.h"
#include "slurm/command.h"
#include "slurm/setup.h"

enum {
    /* sbatch itself retries a busy controller for two minutes. */
    TIMEOUT = 150,
    OUTPUT_MAX = 1024 * 1024
};

/* Slurm expands % in the name, unless there is a backslash in it, which it drops. */
static char *escape_log(const char *path)
{
    char special = strchr(path, '\\') ? '\\' : '%';
    struct buf escaped = {0};

    for (; *path; path++) {
        if (*path == special)
            buf_putc(&escaped, special);
        buf_putc(&escaped, *path);
    }
    return buf_take(&escaped);
}

void sbatch_command(const struct sbatch_request *request, struct strv *argv)
{
    AUTO_FREE char *log = escape_log(request->log);
    AUTO_FREE char *warning = warning_signal_for_sbatch(strmap_get(request->options, "signal"));
    AUTO(strv) struct strv excluded = {0};

    strv_push(argv, "sbatch");
    VEC_EACH (option, request->options) {
        if (text_same(option->key, "exclude") && *option->value)
            strv_push(&excluded, option->value);
        else if (text_same(option->key, "signal"))
            strv_pushf(argv, "--signal=%s", warning);
        else
            strv_pushf(argv, "--%s%s%s", option->key, *option->value ? "=" : "", option->value);
    }
    if (request->avoid)
        strv_extend(&excluded, request->avoid);
    if (excluded.count) {
        AUTO_FREE char *hosts = strv_join(&excluded, ",");

        strv_pushf(argv, "--exclude=%s", hosts);
    }
    /* Ours come last, where they win. */
    strv_pushf(argv, "--job-name=%s", request->name);
    strv_pushf(argv, "--chdir=%s", request->folder);
    strv_pushf(argv, "--output=%s", log);
    strv_push_all(argv, "--open-mode=append", "--no-requeue",
                  request->test_only ? "--test-only" : "--parsable", request->script, NULL);
}

void sbatch_job_clear(struct sbatch_job *job)
{
    free(job->id);
    free(job->cluster);
    *job = (struct sbatch_job){0};
}

/* Reads a whole line such as "4711", "4711;cluster" or "Submitted batch job 4711". */
static bool read_job(const char *line, struct sbatch_job *job)
{
    static const char sentence[] = "Submitted batch job ";
    bool worded = text_starts(line, sentence);
    const char *before_cluster = worded ? " on cluster " : ";";
    const char *id = line + (worded ? strlen(sentence) : 0);
    size_t digits = strspn(id, "0123456789");
    const char *rest = id + digits;

    if (!digits || digits > 10 || *id == '0' || (*rest && !text_starts(rest, before_cluster)))
        return false;
    const char *cluster = *rest ? rest + strlen(before_cluster) : "";
    if (strchr(cluster, ' '))
        return false;
    AUTO_FREE char *slug = text_slug(cluster);
    job->id = xstrndup(id, digits);
    job->cluster = text_same(slug, cluster) ? STEAL(slug) : NULL;
    return true;
}

/* Returns how many ids there are, up to 2: a banner may have a line that looks like one too. */
static int find_job(const char *output, struct sbatch_job *job)
{
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, output, "\n");
    VEC_EACH (line, &lines) {
        AUTO(sbatch_job) struct sbatch_job found = {0};

        if (!read_job(text_trim(*line), &found))
            continue;
        if (job->id && !text_same(job->id, found.id))
            return 2;
        replace(&job->id, STEAL(found.id));
        if (found.cluster)
            replace(&job->cluster, STEAL(found.cluster));
    }
    return job->id != NULL;
}

/* A wrapper may have merged the two streams. */
static bool has_said(const struct process *sbatch, const char *words)
{
    return strstr(buf_text(&sbatch->errors), words) || strstr(buf_text(&sbatch->output), words);
}

static bool has_said_any(const struct process *sbatch, const struct strv *list)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (has_said(sbatch, list->items[i]))
            return true;
    return false;
}

static enum sbatch_answer classify(const struct process *sbatch)
{
    static const struct {
        const char *words;
        enum sbatch_answer answer;
    } known[] = {
        {"Socket timed out", SBATCH_UNCLEAR},
        {"Unable to contact slurm controller", SBATCH_UNCLEAR},
        {"Zero Bytes were transmitted or received", SBATCH_UNCLEAR},
        {"Communication connection failure", SBATCH_UNCLEAR},
        {"Communication shutdown failure", SBATCH_UNCLEAR},
        {"Message send failure", SBATCH_UNCLEAR},
        {"Message receive failure", SBATCH_UNCLEAR},
        {"Unexpected message received", SBATCH_UNCLEAR},
        {"Unexpected missing socket error", SBATCH_UNCLEAR},
        {"Insane message length", SBATCH_UNCLEAR},
        {"Header lengths are longer than data received", SBATCH_UNCLEAR},
        {"Connection refused", SBATCH_UNCLEAR},
        {"Connection reset by peer", SBATCH_UNCLEAR},
        {"Connection timed out", SBATCH_UNCLEAR},
        {"Transport endpoint is not connected", SBATCH_UNCLEAR},
        {"Broken pipe", SBATCH_UNCLEAR},
        {"in standby mode", SBATCH_UNCLEAR},
        /* The answer is authenticated too. */
        {"Protocol authentication error", SBATCH_UNCLEAR},
        {"Invalid authentication credential", SBATCH_UNCLEAR},
        {"Authentication credential expired", SBATCH_UNCLEAR},
        /* In the name of each limit on the number of queued jobs. */
        {"SubmitJob", SBATCH_BUSY},
        {"MaxJobCount limit reached", SBATCH_BUSY},
        {"Unable to create job record, try again", SBATCH_BUSY},
        {"Resource temporarily unavailable", SBATCH_BUSY},
        {"Rate limit exceeded", SBATCH_BUSY},
        {"Required partition not available", SBATCH_BUSY},
        {"Required node not available", SBATCH_BUSY},
        {"Requested nodes are busy", SBATCH_BUSY},
        {"Required ports are in use", SBATCH_BUSY},
        {"Requested operation is presently disabled", SBATCH_BUSY},
        {"I/O error writing script/environment to file", SBATCH_BUSY},
        {"Unable to connect to database", SBATCH_BUSY},
    };

    if (sbatch->status > 128)
        return SBATCH_UNCLEAR;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (has_said(sbatch, known[i].words))
            return known[i].answer;
    return SBATCH_REFUSED;
}

enum sbatch_answer sbatch_interpret(const struct process *sbatch,
                                    const struct sbatch_request *request, struct sbatch_job *job,
                                    struct error *err)
{
    int ids = sbatch->status == 0 ? find_job(buf_text(&sbatch->output), job) : 0;
    bool busy = !ids && has_said_any(sbatch, request->busy_words);

    if (ids == 1)
        return SBATCH_QUEUED;
    sbatch_job_clear(job);
    if (sbatch->status != 0 || busy) {
        enum sbatch_answer answer = classify(sbatch);

        slurm_command_fail(sbatch, err);
        return busy && answer == SBATCH_REFUSED ? SBATCH_BUSY : answer;
    }
    if (request->test_only)
        return SBATCH_QUEUED;
    fail(err, "sbatch succeeded, but printed %s job id", ids ? "more than one" : "no");
    return SBATCH_UNCLEAR;
}

/* sbatch has one sentence for a cluster that is down, a database that is down, and a wrong name. */
static bool is_cluster_down(const struct process *sbatch)
{
    const char *said = text_or(buf_text(&sbatch->errors), buf_text(&sbatch->output));
    const char *end = strstr(said, "' can't be reached now");
    const char *quote = end ? memrchr(said, '\'', (size_t)(end - said)) : NULL;
    AUTO(strv) struct strv names = {0};

    if (!quote)
        return false;
    AUTO_FREE char *name = xstrndup(quote + 1, (size_t)(end - quote - 1));
    return setup_find_clusters(&(struct cluster){0}, name, &names, NULL) < 0 ||
           !strv_has(&names, CLUSTER_LOCAL);
}

enum sbatch_answer sbatch_submit(const struct sbatch_request *request, struct sbatch_job *job,
                                 struct error *err)
{
    AUTO(strmap) struct strmap env = {0};
    AUTO(process)
    struct process sbatch = {
        .folder = request->folder,
        .timeout = TIMEOUT,
        .max_output = OUTPUT_MAX,
        .interruptible = true,
    };
    struct error why;

    if (slurm_command_check_configuration(err) < 0)
        return SBATCH_REFUSED;
    sbatch_command(request, &sbatch.argv);
    if (request->env)
        strmap_merge(&env, request->env);
    else
        sbatch_inherited(&env);
    strmap_set(&env, SBATCH_EXPORTED_MARK, "1");
    VEC_EACH (pair, &env)
        strv_pushf(&sbatch.env, "%s=%s", pair->key, pair->value);
    if (process_run(&sbatch, &why) == 0) {
        enum sbatch_answer answer = sbatch_interpret(&sbatch, request, job, err);

        return answer == SBATCH_REFUSED && is_cluster_down(&sbatch) ? SBATCH_BUSY : answer;
    }
    fail_from(err, &why);
    return why.kind == ERROR_MISSING ? SBATCH_REFUSED : SBATCH_UNCLEAR;
}

void sbatch_inherited(struct strmap *env)
{
    slurm_command_environment(env);
}

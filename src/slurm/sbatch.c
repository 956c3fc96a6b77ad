#include "slurm/sbatch.h"

#include <string.h>

#include "base/text.h"
#include "slurm/command.h"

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
    AUTO(strv) struct strv excluded = {0};

    strv_push(argv, "sbatch");
    VEC_EACH (option, request->options) {
        if (text_same(option->key, "exclude") && *option->value)
            strv_push(&excluded, option->value);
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

/* The id in a whole line such as "4711", "4711;cluster" or "Submitted batch job 4711", or NULL. */
static char *id_in_line(const char *line)
{
    static const char sentence[] = "Submitted batch job ";
    bool worded = text_starts(line, sentence);
    const char *before_cluster = worded ? " on cluster " : ";";
    const char *id = line + (worded ? strlen(sentence) : 0);
    size_t digits = strspn(id, "0123456789");
    const char *rest = id + digits;

    if (!digits || digits > 10 || *id == '0')
        return NULL;
    if (*rest && (!text_starts(rest, before_cluster) || strchr(rest + strlen(before_cluster), ' ')))
        return NULL;
    return xstrndup(id, digits);
}

/* A banner may have a line that looks like an id too. */
static void find_ids(const char *output, struct strv *ids)
{
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, output, "\n");
    VEC_EACH (line, &lines) {
        AUTO_FREE char *id = id_in_line(text_trim(*line));

        if (id && ids->count < 2 && !strv_has(ids, id))
            strv_push(ids, id);
    }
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
    /* A wrapper may have merged the two streams. */
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(buf_text(&sbatch->errors), known[i].words) ||
            strstr(buf_text(&sbatch->output), known[i].words))
            return known[i].answer;
    return SBATCH_REFUSED;
}

enum sbatch_answer sbatch_interpret(const struct process *sbatch, bool test_only, char **id,
                                    struct error *err)
{
    AUTO(strv) struct strv ids = {0};

    if (sbatch->status != 0) {
        slurm_command_fail(sbatch, err);
        return classify(sbatch);
    }
    if (test_only)
        return SBATCH_QUEUED;
    find_ids(buf_text(&sbatch->output), &ids);
    if (ids.count != 1) {
        fail(err, "sbatch succeeded, but printed %s job id", ids.count ? "more than one" : "no");
        return SBATCH_UNCLEAR;
    }
    *id = xstrdup(ids.items[0]);
    return SBATCH_QUEUED;
}

enum sbatch_answer sbatch_submit(const struct sbatch_request *request, char **id, struct error *err)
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
    if (process_run(&sbatch, &why) == 0)
        return sbatch_interpret(&sbatch, request->test_only, id, err);
    fail_from(err, &why);
    return why.kind == ERROR_MISSING ? SBATCH_REFUSED : SBATCH_UNCLEAR;
}

void sbatch_inherited(struct strmap *env)
{
    slurm_command_environment(env);
}

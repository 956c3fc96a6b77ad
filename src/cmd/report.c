#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "report/history_page.h"
#include "report/words.h"

static const struct option_spec options[] = {
    {"output", 'o', OPTION_PATH, "FILE",
     "where to write (default slurm-ci-report.html); - is standard output"},
    {"since", 0, OPTION_DURATION, "DURATION", "how far to look back (default 30d)"},
    {"repo", 0, OPTION_TEXT, "OWNER/NAME", "only the runs of this repository"},
    {"json", 0, OPTION_FLAG, NULL, "print the page's data instead of writing the page"},
    {0},
};

static int write_to(int fd, const struct history_page *chronicle, bool json)
{
    if (!json)
        return history_page_write(chronicle, fd);
    AUTO_FREE char *text = shape_format(&history_page_shape, chronicle, SHAPE_PUBLIC);
    return fd_write(fd, text, strlen(text));
}

/* A web server may be reading the file, so it appears whole. A device or a link stays one. */
static int write_file(const char *path, const struct history_page *chronicle, bool json,
                      struct error *err)
{
    AUTO(draft) struct draft draft = {0};
    struct stat status;

    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

        if (fd < 0 || write_to(fd, chronicle, json) < 0)
            return fail_errno(err, "cannot write '%s'", path);
        return 0;
    }
    if (draft_open(&draft, path, 0666, err) < 0)
        return -1;
    if (write_to(draft.fd, chronicle, json) < 0)
        return fail_errno(err, "cannot write '%s'", path);
    return draft_replace(&draft, err);
}

static int run(const struct args *args, struct error *err)
{
    bool json = args_has(args, "json");
    const char *path = text_or(args_text(args, "output"), json ? "-" : "slurm-ci-report.html");
    long seconds = args_number(args, "since", USAGE_DAYS * 86400L);
    AUTO(history_page) struct history_page chronicle = {0};
    AUTO(store) struct store store = {0};

    if (store_open(&store, err) < 0 ||
        history_page_collect(&chronicle, &store, seconds, args_text(args, "repo"), err) < 0)
        return -1;
    if (!chronicle.runs.count && !json)
        say("no finished run%s%s in '%s' is newer than %s", chronicle.repository ? " of " : "",
            text_or(chronicle.repository, ""), store.home, words_time(chronicle.since).text);
    if (text_same(path, "-"))
        return write_to(STDOUT_FILENO, &chronicle, json) < 0
                   ? fail_errno(err, "cannot write to standard output")
                   : 0;
    if (write_file(path, &chronicle, json, err) < 0)
        return -1;
    /* A job of cron's that says nothing sends no mail. */
    if (!args_has(args, "output") || isatty(STDERR_FILENO))
        say("wrote '%s' from %s", path, words_count(chronicle.runs.count, "run").text);
    return 0;
}

const struct command report_command = {
    .name = "report",
    .summary = "write a web page about the history of runs",
    .usage = "[OPTIONS]",
    .description =
        "Writes one HTML file that needs no network: the nights as a strip of verdicts, the trend "
        "of each metric, queue times, GPU-hours, and the tests that both passed and failed on one "
        "commit. It reads the history in the state folder and asks Slurm nothing.\n"
        "The page about a single run is report.html, in that run's archive.",
    .examples = "slurm-ci report\n"
                "slurm-ci report --repo cp2k/dbcsr --since 90d -o ~/public_html/dbcsr.html\n"
                "slurm-ci report --json | jq .flaky_tests",
    .groups = {{"Options", options}},
    .run = run,
};

#include <string.h>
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

static int write_html(int fd, const void *page)
{
    return history_page_write(page, fd);
}

static int write_json(int fd, const void *page)
{
    AUTO_FREE char *text = shape_format(&history_page_shape, page, SHAPE_PUBLIC);

    return fd_write(fd, text, strlen(text));
}

static int run(const struct args *args, struct error *err)
{
    bool json = args_has(args, "json");
    int (*fill)(int, const void *) = json ? write_json : write_html;
    const char *path = text_or(args_text(args, "output"), json ? "-" : "slurm-ci-report.html");
    long seconds = args_number(args, "since", USAGE_DAYS * 86400L);
    AUTO(history_page) struct history_page page = {0};
    AUTO(store) struct store store = {0};

    if (store_open(&store, err) < 0 ||
        history_page_collect(&page, &store, seconds, args_text(args, "repo"), err) < 0)
        return -1;
    if (!page.runs.count && !json)
        say("no finished run%s%s in '%s' is newer than %s", page.repository ? " of " : "",
            text_or(page.repository, ""), store.home, words_time(page.since).text);
    if (text_same(path, "-"))
        return fill(STDOUT_FILENO, &page) < 0 ? fail_errno(err, "cannot write to standard output")
                                              : 0;
    if (file_export_with(path, EXPORT_THROUGH, fill, &page, err) < 0)
        return -1;
    /* A job of cron's that says nothing sends no mail. */
    if (!args_has(args, "output") || isatty(STDERR_FILENO))
        say("wrote '%s' from %s", path, words_count(page.runs.count, "run").text);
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

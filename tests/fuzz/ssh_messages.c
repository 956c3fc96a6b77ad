/* What the other side of --ssh sends. The input is lines, each a frame's letter and its content.
 * It is read as frames in their own right too, and as a list of files. Whatever the near side takes
 * must be fit to be shown. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "archive/file_list.h"
#include "base/dir.h"
#include "remote/mirror.h"
#include "report/markdown.h"
#include "report/redact.h"
#include "report/terminal.h"
#include "report/workflow.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(const struct mirror *mirror)
{
    AUTO(excerpts) struct excerpts excerpts = {0};
    AUTO(buf) struct buf text = {0};

    if (!mirror->result.run)
        return;
    excerpts_read(&excerpts, &mirror->run, &mirror->result);
    terminal_summary(&text, &mirror->result, false);
    markdown_report(&text, &excerpts, &mirror->result, NULL, 60000);
    workflow_annotations(&text, &mirror->result, true);
    redact_report(&text, &mirror->run, &mirror->result, 60000);
    free(markdown_description(&mirror->result, NULL));
}

static void take_frames(struct link *link)
{
    AUTO_FREE char *home = xasprintf("/dev/shm/slurm-ci-fuzz-%d", getpid());
    struct store store = {home};
    AUTO(mirror) struct mirror mirror = {&store, "cluster"};
    struct frame frame;

    while (link_take(link, &frame)) {
        AUTO(call_message) struct call_message call = {0};

        if (frame.type == FRAME_CALL)
            message_read(&frame, &call_message_shape, &call, NULL);
        else if (mirror_take(&mirror, &frame, NULL) < 0)
            break;
    }
    show(&mirror);
    dir_remove(home, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(link) struct link raw = {0};
    AUTO(link) struct link lines = {0};
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    struct list_entry entry;
    size_t at = 0;

    buf_add(&raw.inbox, data, size);
    while (file_list_next(&raw.inbox, &at, &entry, NULL) > 0)
        continue;
    take_frames(&raw);

    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");

        if (*line)
            link_put(&lines, *line, line + 1, NULL, 0);
    }
    buf_add(&lines.inbox, buf_text(&lines.outbox), lines.outbox.length);
    take_frames(&lines);
    return 0;
}

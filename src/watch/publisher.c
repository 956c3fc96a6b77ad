#include "watch/publisher.h"

#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/mark.h"
#include "cli/say.h"
#include "store/logs_url.h"
#include "watch/publish_try.h"

#define WARNED "warned"

/* In seconds. */
enum {
    QUICK_TRY = 3,   /* better waited for than left to the next pass of poll */
    UNPACKING = 120, /* waited for beyond the command's own time limit */
    PAUSE_MAX = 3600,
};

enum {
    TRIES_WITHOUT_PAUSE = 3
};

bool publisher_is_pending(const struct run *run)
{
    if (!run->spec.publishes_logs || run->spec.copied_from)
        return false;
    AUTO_FREE char *url = logs_url_get(run);
    AUTO_FREE char *archive = run_archive_path(run);
    return !url && run_is_finished(run) && file_exists(archive);
}

static bool has_work(const struct run *run, const struct site *site)
{
    return site->publish.run && publisher_is_pending(run);
}

static void warn(const struct run *run, const char *why, bool once)
{
    AUTO_FREE char *folder = run_path(run, RUN_PUBLISH);
    AUTO_FREE char *warned = mark_get(folder, WARNED);

    if (once && warned)
        return;
    say("cannot publish run %s: %s; 'slurm-ci poll' and 'slurm-ci wait' will try again", run->id,
        why);
    mark_set(folder, WARNED, "yes");
}

static void warn_if_failed(const struct run *run, bool once)
{
    AUTO(publish_tries) struct publish_tries tries = {0};

    if (publish_try_is_under_way(run) || !publisher_is_pending(run))
        return;
    publish_tries_load(&tries, run);
    /* Another process may have begun one meanwhile. */
    if (tries.error && !publish_try_is_under_way(run))
        warn(run, tries.error, once);
}

static void begin(const struct run *run, bool warns_once)
{
    struct error err;

    if (!publish_try_is_under_way(run) && publish_try_start(run, &err) < 0)
        warn(run, err.text, warns_once);
}

static void wait_for_try(const struct run *run, double seconds, const struct stop_check *stop)
{
    double start = clock_now();

    while (publish_try_is_under_way(run) && clock_now() - start < seconds && !signals_count() &&
           !(stop && stop->is_asked(stop->context)))
        clock_sleep(clock_now() - start < 1 ? 0.02 : 0.25);
}

void publisher_begin(const struct run *run, const struct site *site)
{
    if (has_work(run, site))
        begin(run, false);
}

void publisher_wait(const struct run *run, const struct site *site, const struct stop_check *stop)
{
    if (!has_work(run, site))
        return;
    wait_for_try(run, QUICK_TRY, stop);
    if (publish_try_is_under_way(run) && !signals_count())
        say("publishing the logs of run %s", run->id);
    wait_for_try(run, (double)site->publish.timeout + UNPACKING, stop);
    warn_if_failed(run, false);
}

/* While the web server is down, runs pile up. They take turns, and ever more rarely. */
static bool is_due(const struct run *run, bool busy)
{
    AUTO(publish_tries) struct publish_tries tries = {0};

    publish_tries_load(&tries, run);
    if (tries.count < TRIES_WITHOUT_PAUSE)
        return tries.count == 0 || !busy;
    double pause = fmin(exp2((double)(tries.count - TRIES_WITHOUT_PAUSE)), PAUSE_MAX);
    return !busy && !(fabs(clock_wall() - tries.ended) < pause);
}

void publisher_move_on(const struct run *run, const struct site *site)
{
    if (!has_work(run, site) || publish_try_is_under_way(run))
        return;
    bool busy = publish_try_is_any_under_way(&run->store);
    warn_if_failed(run, true);
    if (!is_due(run, busy))
        return;
    begin(run, true);
    /* So a command that hangs costs a pass one such wait, not one for each run. */
    wait_for_try(run, busy ? 0 : QUICK_TRY, NULL);
    warn_if_failed(run, true);
}

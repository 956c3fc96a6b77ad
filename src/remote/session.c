#include "remote/session.h"

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"

/* A thread pings, since packing an archive can keep the main one busy for minutes. It does so only
 * while that one uses some CPU time: every wait of ours wakes up, but not one for a dead mount. */
static void ping(void *context)
{
    struct session *session = context;
    struct timespec before = session->worked;

    clock_gettime(session->work_clock, &session->worked);
    if (before.tv_sec != session->worked.tv_sec || before.tv_nsec != session->worked.tv_nsec)
        link_nudge(&session->link, FRAME_PING);
}

void session_start_pings(struct session *session)
{
    pthread_getcpuclockid(pthread_self(), &session->work_clock);
    session->pings = heartbeat_start(1, ping, session);
}

static bool take_frames(struct session *session, struct frame *frame)
{
    while (link_take(&session->link, frame)) {
        if (frame->type == FRAME_CANCEL && !session->call.cancel)
            session->call.cancel = xstrndup(frame->bytes, frame->length);
        session->collected |= frame->type == FRAME_COLLECTED;
        if (frame->type == FRAME_CALL || frame->type == FRAME_CONTENT)
            return true;
    }
    return false;
}

bool session_next(struct session *session, double seconds, struct frame *frame)
{
    if (take_frames(session, frame))
        return true;
    link_exchange(&session->link, seconds);
    /* Only just after a look: we may have been busy ourselves. */
    if (clock_now() - session->link.heard_at > session->patience)
        session->link.ended = true;
    return take_frames(session, frame);
}

void session_wait(struct session *session, double seconds)
{
    struct frame unexpected;

    session_next(session, seconds, &unexpected);
}

void session_flush(struct session *session)
{
    while (link_backlog(&session->link) && !session_is_over(session))
        session_wait(session, 1);
}

bool session_is_over(const struct session *session)
{
    return session->link.ended || session->link.broken || signals_count();
}

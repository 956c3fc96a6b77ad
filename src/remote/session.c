#include "remote/session.h"

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"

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

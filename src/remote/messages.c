#include "remote/messages.h"

#include <math.h>
#include <string.h>

static const char *const verb_names[] = {"submit", "watch", "logs", "command", "shell"};

#define SHAPE_OF struct sent_folder
static const struct field folder_fields[] = {FIELD(STRV, lists)};
const struct shape sent_folder_shape = SHAPE(folder_fields);
#undef SHAPE_OF

#define SHAPE_OF struct call_message
static const struct field call_fields[] = {
    FIELD(ENUM, verb, NAMES(verb_names)),
    FIELD(TEXT, token),
    FIELD(STRUCT, request, .shape = &request_shape),
    FIELD(VEC, folders, .shape = &sent_folder_shape),
    FIELD(TEXT, run),
    FIELD(TEXT, job),
    FIELD(BOOL, follow),
    FIELD(TEXT, cancel),
    FIELD(NUMBERS, offsets),
    FIELD(STRV, argv),
    FIELD(STRUCT, shell, .shape = &shell_request_shape),
};
const struct shape call_message_shape = SHAPE(call_fields);
#undef SHAPE_OF

#define SHAPE_OF struct run_message
static const struct field run_fields[] = {FIELD(TEXT, id),
                                          FIELD(STRUCT, spec, .shape = &run_spec_shape)};
const struct shape run_message_shape = SHAPE(run_fields);
#undef SHAPE_OF

#define SHAPE_OF struct file_message
static const struct field file_fields[] = {FIELD(TEXT, name), FIELD(LONG, job), FIELD(TEXT, step),
                                           FIELD(BOOL, complete)};
const struct shape file_message_shape = SHAPE(file_fields);
#undef SHAPE_OF

#define SHAPE_OF struct end_message
static const struct field end_fields[] = {FIELD(LONG, status), FIELD(TEXT, error)};
const struct shape end_message_shape = SHAPE(end_fields);
#undef SHAPE_OF

void call_message_clear(struct call_message *call)
{
    shape_clear(&call_message_shape, call);
}

void run_message_clear(struct run_message *message)
{
    shape_clear(&run_message_shape, message);
}

void file_message_clear(struct file_message *message)
{
    shape_clear(&file_message_shape, message);
}

void end_message_clear(struct end_message *message)
{
    shape_clear(&end_message_shape, message);
}

void message_put(struct link *link, enum frame_type type, const struct shape *shape,
                 const void *object)
{
    AUTO_FREE char *json = shape_format(shape, object, SHAPE_PRIVATE);

    link_put(link, (char)type, json, NULL, 0);
}

int message_read(const struct frame *frame, const struct shape *shape, void *object,
                 struct error *err)
{
    AUTO_FREE char *json = xstrndup(frame->bytes, frame->length);

    if (shape_parse(shape, object, json, err) < 0)
        return fail_context(err, "cannot read the other side's message");
    return 0;
}

bool is_digest(const char *text)
{
    return strlen(text) == DIGEST_LENGTH && strspn(text, "0123456789abcdef") == DIGEST_LENGTH;
}

/* A lease must neither be renewed for long after the near side has vanished, nor run out while that
 * waits for a far side that hangs. */
double silence_limit(long lease)
{
    return lease == UNKNOWN ? 30 : fmin(fmax((double)lease / 2, 5), 30);
}

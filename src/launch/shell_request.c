#include "launch/shell_request.h"

#define SHAPE_OF struct shell_request
static const struct field fields[] = {
    FIELD(TEXT, run),     FIELD(TEXT, job),   FIELD(TEXT, step),
    FIELD(STRV, command), FIELD(BOOL, srun),  FIELD(STRV, env),
    FIELD(TEXT, time),    FIELD(LONG, lease), FIELD(TEXT, terminal),
};
const struct shape shell_request_shape = SHAPE(fields);

void shell_request_clear(struct shell_request *request)
{
    shape_clear(&shell_request_shape, request);
}

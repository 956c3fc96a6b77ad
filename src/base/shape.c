#include "base/shape.h"

#include <math.h>
#include <string.h>

#include "base/strmap.h"
#include "base/strv.h"

void *shape_init(const struct shape *shape, void *object)
{
    memset(object, 0, shape->size);
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        void *at = (char *)object + field->offset;

        if (field->kind == FIELD_LONG)
            *(long *)at = UNKNOWN;
        else if (field->kind == FIELD_REAL)
            *(double *)at = NAN;
        else if (field->kind == FIELD_STRUCT)
            shape_init(field->shape, at);
    }
    return object;
}

static void clear_field(const struct field *field, void *at)
{
    struct numbers *numbers = at;
    struct any_vec vec;

    switch (field->kind) {
    case FIELD_TEXT:
        free(*(char **)at);
        break;
    case FIELD_STRV:
        strv_clear(at);
        break;
    case FIELD_STRMAP:
        strmap_clear(at);
        break;
    case FIELD_NUMBERS:
        VEC_EACH (number, numbers)
            free(number->name);
        free(numbers->items);
        break;
    case FIELD_STRUCT:
        shape_clear(field->shape, at);
        break;
    case FIELD_VEC:
        memcpy(&vec, at, sizeof(vec));
        for (size_t i = 0; i < vec.count; i++)
            shape_clear(field->shape, vec.items + i * field->shape->size);
        free(vec.items);
        break;
    default:
        break;
    }
}

void shape_clear(const struct shape *shape, void *object)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++)
        clear_field(field, (char *)object + field->offset);
    shape_init(shape, object);
}

/* `to` starts as a bitwise copy of `from`. */
static void copy_field(const struct field *field, void *to, const void *from)
{
    const struct numbers *numbers = from;
    struct any_vec vec;

    switch (field->kind) {
    case FIELD_TEXT:
        *(char **)to = xstrdup(*(char *const *)from);
        break;
    case FIELD_STRV:
        strv_extend(memset(to, 0, sizeof(struct strv)), from);
        break;
    case FIELD_STRMAP:
        strmap_merge(memset(to, 0, sizeof(struct strmap)), from);
        break;
    case FIELD_NUMBERS:
        memset(to, 0, sizeof(*numbers));
        VEC_EACH (number, numbers)
            *VEC_PUSH((struct numbers *)to) = (struct number){xstrdup(number->name), number->value};
        break;
    case FIELD_STRUCT:
        shape_copy(field->shape, to, from);
        break;
    case FIELD_VEC:
        memcpy(&vec, from, sizeof(vec));
        memset(to, 0, sizeof(vec));
        for (size_t i = 0; i < vec.count; i++)
            shape_copy(field->shape, shape_push(field->shape, to),
                       vec.items + i * field->shape->size);
        break;
    default:
        break;
    }
}

void shape_copy(const struct shape *shape, void *to, const void *from)
{
    memcpy(to, from, shape->size);
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++)
        copy_field(field, (char *)to + field->offset, (const char *)from + field->offset);
}

void *shape_push(const struct shape *shape, void *vec)
{
    size_t *count = (size_t *)((char *)vec + offsetof(struct any_vec, count));

    return shape_init(shape, vec_grow(vec, count, shape->size));
}

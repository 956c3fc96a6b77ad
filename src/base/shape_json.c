/* The JSON form of a shape. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/shape.h"
#include "base/strmap.h"
#include "base/text.h"

enum {
    FILE_MAX = 256 * 1024 * 1024
};

/* JSON holds only UTF-8, so the private form writes other text as an array of its bytes. */
static json_t *write_text(const char *text, enum shape_style style)
{
    if (!text)
        return json_null();
    json_t *json = json_string(text);
    if (json)
        return json;
    if (style != SHAPE_PRIVATE) {
        AUTO_FREE char *valid = text_utf8(text, strlen(text));

        return json_string(valid);
    }
    json = json_array();
    for (; *text; text++)
        json_array_append_new(json, json_integer((unsigned char)*text));
    return json;
}

static json_t *write_real(double value)
{
    if (fabs(value) < 1e15 &&
        value == (double)(json_int_t)value) /* 100, as some readers keep "100.0" */
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(value) : json_null();
}

static void put(json_t *object, const char *key, json_t *value)
{
    AUTO_FREE char *valid = text_utf8(key, strlen(key));

    json_object_set_new(object, valid, must(value));
}

static json_t *write_struct(const struct shape *shape, const void *object, enum shape_style style);

static bool is_unknown(const struct shape *shape, const void *object)
{
    json_t *known = write_struct(shape, object, SHAPE_PRIVATE);
    bool nothing = !json_object_size(known);

    json_decref(known);
    return nothing;
}

static json_t *write_field(const struct field *field, const void *at, enum shape_style style)
{
    struct any_vec vec;
    json_t *json;

    switch (field->kind) {
    case FIELD_TEXT:
        return write_text(*(char *const *)at, style);
    case FIELD_LONG:
        return *(const long *)at == UNKNOWN ? json_null() : json_integer(*(const long *)at);
    case FIELD_REAL:
        return write_real(*(const double *)at);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)at);
    case FIELD_ENUM:
        return write_text(field->names[*(const unsigned *)at], style);
    case FIELD_STRV:
        json = json_array();
        VEC_EACH (text, (const struct strv *)at)
            json_array_append_new(json, write_text(*text, style));
        return json;
    case FIELD_STRMAP:
        json = json_object();
        VEC_EACH (pair, (const struct strmap *)at)
            put(json, pair->key, write_text(pair->value, style));
        return json;
    case FIELD_NUMBERS:
        json = json_object();
        VEC_EACH (number, (const struct numbers *)at)
            put(json, number->name, write_real(number->value));
        return json;
    case FIELD_STRUCT:
        if (field->optional && is_unknown(field->shape, at))
            return json_null();
        return write_struct(field->shape, at, style);
    case FIELD_VEC:
        memcpy(&vec, at, sizeof(vec));
        json = json_array();
        for (size_t i = 0; i < vec.count; i++)
            json_array_append_new(
                json, write_struct(field->shape, vec.items + i * field->shape->size, style));
        return json;
    }
    return NULL;
}

static bool is_blank(const json_t *json)
{
    return json_is_null(json) || json_is_false(json) ||
           (json_is_array(json) && !json_array_size(json)) ||
           (json_is_object(json) && !json_object_size(json));
}

static json_t *write_struct(const struct shape *shape, const void *object, enum shape_style style)
{
    json_t *json = must(json_object());

    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        json_t *value = must(write_field(field, (const char *)object + field->offset, style));

        if (!field->key)
            json_object_update(json, value);
        else if (style != SHAPE_PRIVATE || !is_blank(value))
            json_object_set(json, field->key, value);
        json_decref(value);
    }
    return json;
}

char *shape_format(const struct shape *shape, const void *object, enum shape_style style)
{
    json_t *json = write_struct(shape, object, style);
    size_t layout = style == SHAPE_PUBLIC ? JSON_INDENT(2) : JSON_COMPACT;
    AUTO_FREE char *text = must(json_dumps(json, layout | JSON_REAL_PRECISION(15)));

    json_decref(json);
    return xasprintf("%s\n", text);
}

/* NULL if it is no text. */
static char *read_text(const json_t *json)
{
    if (!json_is_array(json))
        return xstrdup(json_string_value(json));
    char *text = xcalloc(json_array_size(json) + 1, 1);
    for (size_t i = 0; i < json_array_size(json); i++)
        text[i] = (char)json_integer_value(json_array_get(json, i));
    return text;
}

static bool read_enum(const struct field *field, unsigned *at, const json_t *json)
{
    for (unsigned i = 0; i < field->name_count; i++) {
        if (field->names[i] && text_same(field->names[i], json_string_value(json))) {
            *at = i;
            return true;
        }
    }
    return false;
}

static bool read_struct(const struct shape *shape, void *object, json_t *json, const char **bad);

static bool read_item(const struct field *field, void *at, const char *key, json_t *item,
                      const char **bad)
{
    if (field->kind == FIELD_VEC)
        return read_struct(field->shape, shape_push(field->shape, at), item, bad);
    if (field->kind == FIELD_NUMBERS) {
        double value = json_is_number(item) ? json_number_value(item) : NAN;

        *VEC_PUSH((struct numbers *)at) = (struct number){xstrdup(key), value};
        return true;
    }
    AUTO_FREE char *text = read_text(item);
    if (text && key)
        *VEC_PUSH((struct strmap *)at) = (struct pair){xstrdup(key), xstrdup(text)};
    else if (text)
        strv_push(at, text);
    return text;
}

static bool read_field(const struct field *field, void *at, json_t *json, const char **bad)
{
    const char *key;
    json_t *item;
    size_t i;

    switch (field->kind) {
    case FIELD_TEXT:
        *(char **)at = read_text(json);
        return *(char **)at;
    case FIELD_LONG:
        *(long *)at = (long)json_integer_value(json);
        return json_is_integer(json);
    case FIELD_REAL:
        *(double *)at = json_number_value(json);
        return json_is_number(json);
    case FIELD_BOOL:
        *(bool *)at = json_is_true(json);
        return json_is_boolean(json);
    case FIELD_ENUM:
        return read_enum(field, at, json);
    case FIELD_STRUCT:
        return read_struct(field->shape, at, json, bad);
    case FIELD_STRV:
    case FIELD_VEC:
        json_array_foreach (json, i, item)
            if (!read_item(field, at, NULL, item, bad))
                return false;
        return json_is_array(json);
    case FIELD_STRMAP:
    case FIELD_NUMBERS:
        json_object_foreach (json, key, item)
            if (!read_item(field, at, key, item, bad))
                return false;
        return json_is_object(json);
    }
    return false;
}

static bool read_struct(const struct shape *shape, void *object, json_t *json, const char **bad)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        json_t *value = field->key ? json_object_get(json, field->key) : json;

        if (value && !json_is_null(value) &&
            !read_field(field, (char *)object + field->offset, value, bad)) {
            *bad = *bad ? *bad : field->key;
            return false;
        }
    }
    return json_is_object(json);
}

int shape_parse(const struct shape *shape, void *object, const char *text, struct error *err)
{
    json_error_t problem;
    json_t *json = json_loads(text, 0, &problem);
    const char *bad = NULL;

    shape_clear(shape, object);
    if (!json)
        return fail(err, "line %d: %s", problem.line, problem.text);
    bool good = read_struct(shape, object, json, &bad);
    json_decref(json);
    if (good)
        return 0;
    shape_clear(shape, object);
    return bad ? fail(err, "unexpected value of '%s'", bad) : fail(err, "no JSON object");
}

int shape_load(const struct shape *shape, void *object, const char *path, struct error *err)
{
    AUTO(buf) struct buf text = {0};

    shape_clear(shape, object);
    if (file_read(path, FILE_MAX, &text, err) < 0)
        return errno == ENOENT ? 0 : -1;
    if (shape_parse(shape, object, buf_text(&text), err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    return 1;
}

int shape_save(const struct shape *shape, const void *object, const char *path, struct error *err)
{
    AUTO_FREE char *text = shape_format(shape, object, SHAPE_PRIVATE);

    return file_replace(path, text, err);
}

int shape_claim(const struct shape *shape, const void *object, const char *path, struct error *err)
{
    AUTO_FREE char *text = shape_format(shape, object, SHAPE_PRIVATE);

    return file_claim(path, text, err);
}

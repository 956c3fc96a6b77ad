/* Holds docs/schema/result.json against the tables that write result.json. */
#include <jansson.h>
#include <string.h>

#include "base/text.h"
#include "result/result.h"
#include "unit.h"

static json_t *root;

static json_t *resolved(json_t *schema)
{
    const char *path = json_string_value(json_object_get(schema, "$ref"));

    return path ? json_object_get(json_object_get(root, "$defs"), strrchr(path, '/') + 1) : schema;
}

static bool lists(json_t *list, const char *text)
{
    size_t index;
    json_t *item;

    json_array_foreach (list, index, item)
        if (text_same(json_string_value(item), text))
            return true;
    return text && text_same(json_string_value(list), text);
}

static void hold_struct(const struct shape *shape, json_t *schema, const char *key);

static void hold_field(const struct field *field, json_t *schema)
{
    static const char *const types[] = {
        [FIELD_TEXT] = "string",   [FIELD_LONG] = "integer",   [FIELD_REAL] = "number",
        [FIELD_BOOL] = "boolean",  [FIELD_STRV] = "array",     [FIELD_STRMAP] = "object",
        [FIELD_STRUCT] = "object", [FIELD_NUMBERS] = "object", [FIELD_VEC] = "array",
    };

    if (field->kind != FIELD_ENUM && !lists(json_object_get(schema, "type"), types[field->kind]))
        fail_msg("the schema lacks '%s', of type %s", field->key, types[field->kind]);
    for (size_t i = 0; i < field->name_count; i++)
        if (!lists(json_object_get(schema, "enum"), field->names[i]))
            fail_msg("the schema lacks the value %s of '%s'", text_or(field->names[i], "null"),
                     field->key);
    if (field->kind == FIELD_STRUCT)
        hold_struct(field->shape, schema, field->key);
    if (field->kind == FIELD_VEC)
        hold_struct(field->shape, resolved(json_object_get(schema, "items")), field->key);
}

/* Returns the number of keys. */
static size_t hold_fields(const struct shape *shape, json_t *properties)
{
    size_t count = 0;

    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->key)
            hold_field(field, resolved(json_object_get(properties, field->key)));
        count += field->key ? 1 : hold_fields(field->shape, properties);
    }
    return count;
}

static void hold_struct(const struct shape *shape, json_t *schema, const char *key)
{
    json_t *properties = json_object_get(schema, "properties");

    if (hold_fields(shape, properties) != json_object_size(properties))
        fail_msg("the schema of '%s' has a key that the program does not write", key);
}

TEST(the_schema_has_exactly_the_keys_and_types_of_the_result)
{
    AUTO_FREE char *path = unit_source("../docs/schema/result.json");

    root = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(root);
    hold_struct(&result_shape, root, "result");
    json_decref(root);
}

UNIT_TESTS(result_schema, cmocka_unit_test(the_schema_has_exactly_the_keys_and_types_of_the_result))

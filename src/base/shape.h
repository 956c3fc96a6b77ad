/* A table that describes a struct, and gives its JSON form, its copy and its clean-up.
 *
 * A key that is missing or null reads as "not known" (NULL, UNKNOWN, NAN, false, empty), and an
 * unknown key is passed over, so a format can gain fields without a new version. */
#pragma once

#include "base/error.h"

enum field_kind {
    FIELD_TEXT,    /* char * */
    FIELD_LONG,    /* long */
    FIELD_REAL,    /* double */
    FIELD_BOOL,    /* bool */
    FIELD_ENUM,    /* an enum; `names` has `name_count` entries, and a NULL name is null */
    FIELD_STRV,    /* struct strv */
    FIELD_STRMAP,  /* struct strmap */
    FIELD_NUMBERS, /* struct numbers */
    FIELD_STRUCT,  /* a struct of `shape`; without a key, its fields stand among ours */
    FIELD_VEC,     /* VEC() of structs of `shape` */
};

/* Named numbers, written as one JSON object. */
struct number {
    char *name;
    double value;
};

struct numbers {
    struct number *items;
    size_t count;
};

/* The layout of every VEC(). */
struct any_vec {
    char *items;
    size_t count;
};

struct field {
    const char *key;
    enum field_kind kind;
    size_t offset;
    const struct shape *shape;
    const char *const *names;
    size_t name_count;
    bool optional; /* a STRUCT that is written as null while nothing in it is known */
};

struct shape {
    size_t size;
    const struct field *fields;
    size_t count;
};

/* Within a table, after `#define SHAPE_OF struct thing`. The key is the member's name. */
#define FIELD(type, member, ...) FIELD_OF_KIND(#member, FIELD_##type, member, __VA_ARGS__)
/* The same with a key of its own, as for a member that was renamed. */
#define FIELD_AS(name, type, member, ...) FIELD_OF_KIND(name, FIELD_##type, member, __VA_ARGS__)
#define FIELD_OF_KIND(name, type, member, ...)                                                     \
    {                                                                                              \
        .key = (name), .kind = (type), .offset = offsetof(SHAPE_OF, member), __VA_ARGS__           \
    }
#define NAMES(array) .names = (array), .name_count = COUNT_OF(array)
#define SHAPE(table)                                                                               \
    {                                                                                              \
        sizeof(SHAPE_OF), table, COUNT_OF(table)                                                   \
    }

enum shape_style {
    SHAPE_PRIVATE, /* one line, without what is not known; any bytes come back unchanged */
    SHAPE_PUBLIC,  /* indented, with every key; text that is no UTF-8 is mended */
    SHAPE_LINE,    /* as PUBLIC, on one line */
};

/* Sets every field to "not known", whatever was there. Returns the object. */
void *shape_init(const struct shape *shape, void *object);
/* Frees what the fields own and sets them to "not known". Accepts all zeros. */
void shape_clear(const struct shape *shape, void *object);
/* A deep copy into `to`, which must own nothing. */
void shape_copy(const struct shape *shape, void *to, const void *from);
/* Appends an item that is "not known" throughout to a VEC() of that shape, and returns it. */
void *shape_push(const struct shape *shape, void *vec) __attribute__((returns_nonnull));

/* The JSON text, with a final newline. */
char *shape_format(const struct shape *shape, const void *object, enum shape_style style);
/* Both replace the content of `object`, which is all zeros or valid, also when they fail. */
int shape_parse(const struct shape *shape, void *object, const char *json, struct error *err);
/* Returns 1, or 0 where there is no such file. */
int shape_load(const struct shape *shape, void *object, const char *path, struct error *err);
/* file_replace() and file_claim() of the private form. */
int shape_save(const struct shape *shape, const void *object, const char *path, struct error *err);
int shape_claim(const struct shape *shape, const void *object, const char *path, struct error *err);

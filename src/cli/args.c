#include "cli/args.h"

#include <getopt.h>
#include <string.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/text.h"

enum {
    OPERAND = 1,
    FIRST_SPEC = 256
};

struct tables {
    VEC(const struct option_spec *) specs;
    VEC(struct option) longs;
    struct buf shorts;
};

static void tables_clear(struct tables *tables)
{
    free(tables->specs.items);
    free(tables->longs.items);
    buf_clear(&tables->shorts);
}

static void tables_add(struct tables *tables, const struct option_spec *spec)
{
    bool valued = spec->kind != OPTION_FLAG;
    int code = FIRST_SPEC + (int)tables->specs.count;

    *VEC_PUSH(&tables->longs) = (struct option){spec->name, valued, NULL, code};
    *VEC_PUSH(&tables->specs) = spec;
    if (spec->letter)
        buf_printf(&tables->shorts, "%c%s", spec->letter, valued ? ":" : "");
}

static const struct option_spec *spec_of(const struct tables *tables, int code)
{
    for (size_t i = 0; code && i < tables->specs.count; i++)
        if (code == FIRST_SPEC + (int)i || code == tables->specs.items[i]->letter)
            return tables->specs.items[i];
    return NULL;
}

static int fail_unknown(const struct tables *tables, const char *word, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    if (!text_starts(word, "--"))
        return fail(err, "unknown option '-%c'", optopt);
    AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
    for (const struct option *option = tables->longs.items; option->name; option++)
        strv_push(&names, option->name);
    const char *near = text_nearest(name, &names);
    VEC_EACH (known, &names)
        if (!near && text_starts(*known, name))
            near = *known;
    if (near)
        return fail(err, "unknown option '--%s' (did you mean '--%s'?)", name, near);
    return fail(err, "unknown option '--%s'", name);
}

/* An abbreviation that works today would break when another option is added. */
static bool is_abbreviated(const char *word, const struct option_spec *spec)
{
    return text_starts(word, "--") && strcspn(word + 2, "=") != strlen(spec->name);
}

static int check_value(const struct option_spec *spec, const char *value, struct error *err)
{
    long seconds;

    if (spec->kind == OPTION_COUNT && text_count(value) == UNKNOWN)
        return fail(err, "--%s takes a whole number, not '%s'", spec->name, value);
    if (spec->kind == OPTION_DURATION && duration_parse(value, &seconds, err) < 0)
        return fail_context(err, "--%s", spec->name);
    if (spec->kind != OPTION_FLAG && !*value)
        return fail(err, "--%s needs a value: %s", spec->name, spec->value);
    return 0;
}

int args_parse(struct args *args, const struct option_group *groups, int argc, char **argv,
               struct error *err)
{
    static const struct option_spec help = {.name = "help", .letter = 'h'};
    AUTO(tables) struct tables tables = {0};

    buf_puts(&tables.shorts, "-:");
    tables_add(&tables, &help);
    for (size_t i = 0; i < OPTION_GROUPS_MAX && groups[i].title; i++)
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            tables_add(&tables, spec);
    VEC_PUSH(&tables.longs);

    for (optind = 0;;) {
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, tables.shorts.data, tables.longs.items, NULL);

        if (code == -1) {
            args->has_dashes = text_same(word, "--");
            break;
        }
        if (code == OPERAND) {
            strv_push(&args->operands, optarg);
            continue;
        }
        const struct option_spec *spec =
            spec_of(&tables, code == ':' || code == '?' ? optopt : code);
        if (!spec || is_abbreviated(word, spec))
            return fail_unknown(&tables, word, err);
        if (code == '?')
            return fail(err, "--%s takes no value", spec->name);
        const char *value = code != ':' && optarg ? optarg : "";
        if (check_value(spec, value, err) < 0)
            return -1;
        args->help |= spec == &help;
        *VEC_PUSH(&args->options) = (struct given_option){spec, value};
    }
    while (optind < argc)
        strv_push(&args->command, argv[optind++]);
    return 0;
}

void args_clear(struct args *args)
{
    free(args->options.items);
    strv_clear(&args->operands);
    strv_clear(&args->command);
    *args = (struct args){0};
}

static const struct given_option *last_given(const struct args *args, const char *name)
{
    const struct given_option *last = NULL;

    VEC_EACH (given, &args->options)
        if (text_same(given->spec->name, name))
            last = given;
    return last;
}

bool args_has(const struct args *args, const char *name)
{
    return last_given(args, name);
}

const char *args_text(const struct args *args, const char *name)
{
    const struct given_option *given = last_given(args, name);

    return given ? given->value : NULL;
}

long args_number(const struct args *args, const char *name, long fallback)
{
    const struct given_option *given = last_given(args, name);

    if (given && given->spec->kind == OPTION_COUNT)
        return text_count(given->value);
    if (given)
        duration_parse(given->value, &fallback, NULL);
    return fallback;
}

char *args_spell(const struct given_option *given)
{
    return xasprintf("--%s%s%s", given->spec->name, *given->value ? "=" : "", given->value);
}

void args_list(const struct args *args, const char *name, struct strv *values)
{
    VEC_EACH (given, &args->options)
        if (text_same(given->spec->name, name))
            strv_push(values, given->value);
}

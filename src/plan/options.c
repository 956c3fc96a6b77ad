#include "plan/options.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "plan/amounts.h"
#include "plan/option_table.h"
#include "plan/warning_signal.h"

enum {
    LAYER_OPTIONS_MAX = 200,
    MAIL_TYPES_BYTES_MAX = 1000,
};

/* Finds an option as getopt does: by its name, else by the start of one name alone. *option is
 * NULL for one that may be a plugin's. */
static int find_long(const char *name, const struct sbatch_option **option, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    AUTO_FREE char *slug = text_slug(name);

    if (strcmp(slug, name) != 0)
        return fail(err, "'--%s' is not an option of sbatch", name);
    if ((*option = sbatch_option_named(name)))
        return 0;
    sbatch_option_names(name, &names);
    AUTO_FREE char *choices = strv_join(&names, ", --");
    if (names.count > 1)
        return fail(err, "the sbatch option '--%s' is ambiguous: --%s", name, choices);
    *option = names.count ? sbatch_option_named(names.items[0]) : NULL;
    return 0;
}

/* The value in the form that sbatch gets, or NULL. */
static char *normal_value(enum option_value kind, const char *value, struct error *err)
{
    const char *expected = NULL;
    long low;
    long high;

    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at))
            expected = "one line of text";
    if (kind == VALUE_TIME)
        return time_limit_parse(value, &low, err) < 0 ? NULL : time_limit_format(low);
    if (kind == VALUE_NONE && *value)
        expected = "no value";
    if (kind == VALUE_AMOUNT && amount_parse(value) == UNKNOWN)
        expected = "a whole number, up to a million";
    if (kind == VALUE_NODES && !node_range_parse(value, &low, &high))
        expected = "a number of nodes, as in 2 or 2-4";
    if (kind == VALUE_GPUS && gpu_list_count(value) == UNKNOWN)
        expected = "a number of GPUs, as in 4 or v100:4";
    if (kind == VALUE_GRES && gres_gpu_count(value) == UNKNOWN)
        expected = "GPUs as in gpu:4 or gpu:v100:4";
    if (!expected)
        return xstrdup(value);
    fail(err, "expected %s, found '%s'", expected, value);
    return NULL;
}

static bool is_flag(const struct sbatch_option *option)
{
    return !option || option->value == VALUE_NONE || option->value == VALUE_OPTIONAL;
}

/* A NULL value unsets, and so does an empty one where sbatch needs a value. */
static int set(struct strmap *layer, const struct sbatch_option *option, const char *name,
               const char *value, struct error *err)
{
    if (option && option->reserved)
        return fail(err, "this sbatch option is reserved: %s", option->reserved);
    if (layer->count >= LAYER_OPTIONS_MAX)
        return fail(err, "more than %d sbatch options", LAYER_OPTIONS_MAX);
    AUTO_FREE char *normal = value && (*value || is_flag(option))
                                 ? normal_value(option ? option->value : VALUE_TEXT, value, err)
                                 : xstrdup(OPTION_UNSET);
    if (!normal)
        return -1;
    strmap_set(layer, option ? option->name : name, normal);
    return 0;
}

static int set_own(struct strmap *own, const struct sbatch_option *option, const char *value,
                   struct error *err)
{
    AUTO_FREE char *normal = normal_value(option->value, value, err);

    if (!normal)
        return -1;
    strmap_set(own, option->name, *normal || is_flag(option) ? normal : NULL);
    return 0;
}

static bool is_set(const char *value)
{
    return value && strcmp(value, OPTION_UNSET) != 0;
}

/* Of an option that is given twice sbatch keeps the later value, with these exceptions. */
static char *added_up(const char *name, const char *earlier, const char *value)
{
    if (!is_set(earlier) || !*value)
        return xstrdup(value);
    if (text_same(name, "signal"))
        return warning_signal_repeated(earlier, value);
    /* NONE would silence all that follows it in a list. */
    if (text_same(name, "mail-type") && !strcasestr(earlier, "NONE") &&
        strlen(earlier) < MAIL_TYPES_BYTES_MAX)
        return xasprintf("%s,%s", earlier, value);
    return xstrdup(value);
}

struct words {
    const struct strv *all;
    size_t at;
    struct strmap *layer;
    struct strmap *own;
};

/* Takes the next word where the option needs a value and has none attached. */
static int take(struct words *words, const struct sbatch_option *option, const char *name,
                const char *value, struct error *err)
{
    const char *next = words->all->items[words->at + 1];

    if (option)
        name = option->name;
    if (!value && next && (option ? !is_flag(option) : *next != '-' && *next != ':')) {
        value = next;
        words->at++;
    }
    if (!value && !is_flag(option))
        return fail(err, "'--%s': a value is missing", name);
    AUTO_FREE char *sum = added_up(name, strmap_get(words->layer, name), text_or(value, ""));
    bool own = option && option->in_scripts && words->own;
    if ((own ? set_own(words->own, option, sum, err) : set(words->layer, option, name, sum, err)) <
        0)
        return fail_context(err, "'--%s'", name);
    return 0;
}

static int take_long(struct words *words, const char *word, struct error *err)
{
    size_t length = strcspn(word, "= ");
    AUTO_FREE char *name = xstrndup(word, length);
    const struct sbatch_option *option = NULL;

    if (find_long(name, &option, err) < 0)
        return -1;
    return take(words, option, name, word[length] ? word + length + 1 : NULL, err);
}

static int take_letters(struct words *words, const char *letters, struct error *err)
{
    for (; *letters; letters++) {
        const struct sbatch_option *option = sbatch_option_lettered(*letters);
        const char *rest = letters + 1 + strspn(letters + 1, " ");

        if (!option)
            return fail(err, "'-%c' is not an option of sbatch", *letters);
        if (option->value != VALUE_NONE)
            return take(words, option, option->name, *rest ? rest : NULL, err);
        if (take(words, option, option->name, NULL, err) < 0)
            return -1;
    }
    return 0;
}

static int take_word(struct words *words, const char *word, struct error *err)
{
    if (text_starts(word, "--"))
        return take_long(words, word + 2, err);
    if (word[0] == '-' && word[1])
        return take_letters(words, word + 1, err);
    if (*word == ':' || strcasecmp(word, "hetjob") == 0 || strcasecmp(word, "packjob") == 0)
        return fail(err, "'%s': heterogeneous jobs are not supported", word);
    return fail(err, "'%s' is not an option of sbatch", word);
}

int options_from_words(struct strmap *layer, const struct strv *words, struct strmap *own,
                       size_t *at, struct error *err)
{
    struct words state = {.all = words, .layer = layer, .own = own};

    for (; state.at < words->count; state.at++) {
        *at = state.at;
        if (take_word(&state, words->items[state.at], err) < 0)
            return -1;
    }
    return 0;
}

/* What a key that is not one of sbatch's names was probably meant to be, or NULL. */
static char *misspelled_option(const char *key)
{
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv longer = {0};
    const char *letter = key + (*key == '-');
    const struct sbatch_option *option = sbatch_option_lettered(*letter);

    if (option && !letter[1])
        return xstrdup(option->name);
    sbatch_option_names(key, &longer);
    sbatch_option_names("", &names);
    const char *nearest = text_nearest(key, longer.count ? &longer : &names);
    return xstrdup(!nearest && longer.count ? longer.items[0] : nearest);
}

static int take_entry(struct strmap *layer, const struct yaml_node *entry, struct error *err)
{
    bool dashed = text_starts(entry->key, "--");
    const char *name = entry->key + (dashed ? 2 : 0);
    const struct sbatch_option *option = sbatch_option_named(name);
    AUTO_FREE char *meant = option || dashed ? NULL : misspelled_option(name);
    const char *value = entry->text;

    if (meant)
        return fail(err,
                    "line %ld: unknown sbatch option '%s' (did you mean '%s'?); write a "
                    "plugin's option of that name with its dashes",
                    entry->line, name, meant);
    if (find_long(name, &option, err) < 0)
        return yaml_node_locate_error(entry, err);
    bool blank = value && !*value && is_flag(option);
    if (entry->kind != NODE_NULL && !blank && yaml_node_scalar(entry, err) < 0)
        return -1;
    if (is_flag(option) && yaml_node_truth(entry) >= 0 && (option || !entry->quoted))
        value = yaml_node_truth(entry) ? "" : NULL;
    return set(layer, option, name, value, err) < 0 ? yaml_node_locate_error(entry, err) : 0;
}

int options_from_node(struct strmap *layer, const struct yaml_node *map, struct error *err)
{
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children)
        if (take_entry(layer, entry, err) < 0)
            return -1;
    VEC_EACH (a, layer)
        for (const struct pair *b = layer->items; b < a; b++)
            if (is_set(a->value) && is_set(b->value) && sbatch_options_clash(a->key, b->key))
                return yaml_node_fail(map, err, "sbatch takes either '%s' or '%s'", b->key, a->key);
    return 0;
}

/* --gres=gpu:N and --gpus-per-node say the same; the rest of --gres stays. */
static void remove_conflicting_gpus(struct strmap *options, const struct strmap *layer)
{
    AUTO(strv) struct strv gpus = {0};
    AUTO(strv) struct strv others = {0};
    const char *gres = strmap_get(layer, "gres");

    if (is_set(gres)) {
        gres_split(gres, &gpus, &others);
        if (gpus.count)
            strmap_set(options, "gpus-per-node", NULL);
    } else if (is_set(strmap_get(layer, "gpus-per-node"))) {
        gres_split(strmap_get(options, "gres"), &gpus, &others);
        AUTO_FREE char *rest = strv_join(&others, ",");
        strmap_set(options, "gres", text_or(rest, NULL));
    }
}

void options_overlay(struct strmap *options, const struct strmap *layer)
{
    remove_conflicting_gpus(options, layer);
    VEC_EACH (pair, layer)
        for (size_t i = options->count; is_set(pair->value) && i--;)
            if (sbatch_options_clash(pair->key, options->items[i].key))
                strmap_set(options, options->items[i].key, NULL);
    VEC_EACH (pair, layer)
        strmap_set(options, pair->key, is_set(pair->value) ? pair->value : NULL);
}

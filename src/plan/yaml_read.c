#include "plan/yaml_read.h"

#include <string.h>
#include <yaml.h>

#include "base/text.h"

enum {
    DEPTH_MAX = 32,
    KEY_BYTES_MAX = 256,
    ENTRIES_MAX = 1000, /* of one map, and anchors of one file */
    NODES_MAX = 50000,
    TEXT_BYTES_MAX = 8 << 20,
};

#define NO_BREAK_SPACE "\xc2\xa0"
static const char no_break_space[] = "it holds a no-break space; type an ordinary one";

struct anchor {
    char *name;
    struct yaml_node node;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *bytes;
    size_t length;
    VEC(struct anchor) anchors;
    size_t nodes;
    size_t text_bytes;
    struct error *err;
};

static void reader_clear(struct reader *reader)
{
    VEC_EACH (anchor, &reader->anchors) {
        free(anchor->name);
        yaml_node_clear(&anchor->node);
    }
    free(reader->anchors.items);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static long event_line(const struct reader *reader)
{
    return (long)reader->event.start_mark.line + 1;
}

#define reader_fail(reader, ...)                                                                   \
    (fail((reader)->err, __VA_ARGS__), fail_context((reader)->err, "line %ld", event_line(reader)))

/* A mistake that is hard to see on that line, or NULL. Lines count from 0 here, as in libyaml. */
static const char *hidden_mistake(const struct reader *reader, size_t line)
{
    size_t at = 0;

    for (; line && at < reader->length; at++)
        line -= reader->bytes[at] == '\n';
    AUTO_FREE char *text = xstrndup(reader->bytes + at, reader->length - at);
    text[strcspn(text, "\n")] = '\0';
    if (text[strspn(text, " -")] == '\t')
        return "a tab indents this line; YAML takes only spaces";
    if (text_starts(text, "```"))
        return "it is a Markdown fence; remove it";
    return strstr(text, NO_BREAK_SPACE) ? no_break_space : NULL;
}

static const char *syntax_hint(const yaml_parser_t *parser)
{
    const char *context = text_or(parser->context, "");

    if (strstr(context, "alias") || strstr(context, "tag") || strstr(context, "anchor"))
        return "; quote text that starts with '*', '!' or '&'";
    if (strstr(parser->problem, "mapping values"))
        return "; check the indentation, and quote text that holds ': '";
    if (strstr(parser->problem, "unexpected ':'"))
        return "; inside [...] and {...}, quote text that holds ':', as in 'gpu:4'";
    if (strstr(parser->problem, "escape"))
        return "; put text with backslashes in single quotes";
    if (strstr(context, "flow"))
        return "; inside [...] and {...}, quote text that holds brackets, braces or commas";
    return "";
}

static int syntax_error(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    size_t line = parser->problem_mark.line;

    must((void *)parser->problem);
    if (parser->error == YAML_READER_ERROR) {
        line = 0;
        for (size_t at = 0; at < parser->problem_offset && at < reader->length; at++)
            line += reader->bytes[at] == '\n';
        return fail(reader->err, "line %zu: %s; save the file as UTF-8 text", line + 1,
                    parser->problem);
    }
    /* A key that libyaml took for text is noticed only on the line after it. */
    const size_t suspects[] = {line,
                               parser->context ? parser->context_mark.line : line - (line > 0)};
    for (size_t i = 0; i < COUNT_OF(suspects); i++) {
        const char *mistake = hidden_mistake(reader, suspects[i]);

        if (mistake)
            return fail(reader->err, "line %zu: %s", suspects[i] + 1, mistake);
    }
    if (parser->context && parser->context_mark.line != line)
        return fail(reader->err, "line %zu: %s %s from line %zu%s", line + 1, parser->problem,
                    parser->context, parser->context_mark.line + 1, syntax_hint(parser));
    return fail(reader->err, "line %zu: %s%s", line + 1, parser->problem, syntax_hint(parser));
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? 0 : syntax_error(reader);
}

/* Every node passes here, also each copy of one, so that aliases cannot multiply without bound. */
static int check_limits(struct reader *reader, const char *text, int depth)
{
    reader->text_bytes += text ? strlen(text) : 0;
    if (depth > DEPTH_MAX)
        return reader_fail(reader, "nested more than %d levels deep", DEPTH_MAX);
    if (++reader->nodes > NODES_MAX || reader->text_bytes > TEXT_BYTES_MAX)
        return reader_fail(reader, "more than %d values or %d MiB of text, with aliases expanded",
                           NODES_MAX, TEXT_BYTES_MAX >> 20);
    return 0;
}

/* All but the key and the line of `to`. */
static int copy(struct reader *reader, struct yaml_node *to, const struct yaml_node *from,
                int depth)
{
    if (check_limits(reader, from->text, depth) < 0)
        return -1;
    to->kind = from->kind;
    to->text = xstrdup(from->text);
    to->quoted = from->quoted;
    VEC_EACH (child, &from->children) {
        struct yaml_node *twin = VEC_PUSH(&to->children);

        twin->key = xstrdup(from->kind == NODE_LIST ? to->key : child->key);
        twin->line = child->line;
        if (copy(reader, twin, child, depth + 1) < 0)
            return -1;
    }
    return 0;
}

static int read_alias(struct reader *reader, struct yaml_node *node, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;

    for (size_t i = reader->anchors.count; i--;)
        if (strcmp(reader->anchors.items[i].name, name) == 0)
            return copy(reader, node, &reader->anchors.items[i].node, depth);
    return reader_fail(reader, "no anchor '&%s' ends before '*%s'; quote text that starts with '*'",
                       name, name);
}

static int read_scalar(struct reader *reader, struct yaml_node *node)
{
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;

    if (strlen(text) != event->data.scalar.length)
        return reader_fail(reader, "text cannot hold a NUL character");
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   text_same((const char *)event->data.scalar.tag, YAML_STR_TAG);
    if (!node->quoted && (strcmp(text, "null") == 0 || strcmp(text, "~") == 0))
        return 0;
    node->kind = NODE_TEXT;
    node->text = xstrdup(text);
    reader->text_bytes += strlen(text);
    return 0;
}

static int read_node(struct reader *reader, struct yaml_node *node, int depth);

static int read_list(struct reader *reader, struct yaml_node *list, int depth)
{
    list->kind = NODE_LIST;
    while (advance(reader) == 0) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct yaml_node *item = VEC_PUSH(&list->children);
        item->key = xstrdup(list->key);
        item->line = event_line(reader);
        if (read_node(reader, item, depth + 1) < 0)
            return -1;
    }
    return -1;
}

static struct yaml_node *add_entry(struct reader *reader, struct yaml_node *map, const char *key,
                                   long line)
{
    if (map->children.count == ENTRIES_MAX) {
        reader_fail(reader, "a map has more than %d keys", ENTRIES_MAX);
        return NULL;
    }
    struct yaml_node *entry = VEC_PUSH(&map->children);
    entry->key = xstrdup(key);
    entry->line = line;
    return entry;
}

/* Reads the value of "<<". Of several maps, the first wins. */
static int read_merge(struct reader *reader, struct yaml_node *map, int depth)
{
    AUTO(yaml_node) struct yaml_node value = {.key = xstrdup("<<"), .line = event_line(reader)};

    if (read_node(reader, &value, depth) < 0)
        return -1;
    struct yaml_node_span sources = yaml_node_items(&value);
    VEC_EACH (source, &sources) {
        if (yaml_node_map(source, NULL, reader->err) < 0)
            return -1;
        VEC_EACH (child, &source->children) {
            if (yaml_node_get(map, child->key))
                continue;
            struct yaml_node *entry = add_entry(reader, map, child->key, child->line);
            if (!entry || copy(reader, entry, child, depth) < 0)
                return -1;
        }
    }
    return 0;
}

/* `written` has the keys that stand in the map itself, which win over merged ones. */
static int read_entry(struct reader *reader, struct yaml_node *map, struct strv *written, int depth)
{
    AUTO(yaml_node) struct yaml_node key = {0};
    long line = event_line(reader);

    if (read_node(reader, &key, depth) < 0)
        return -1;
    if (key.kind != NODE_TEXT || !*key.text || strlen(key.text) > KEY_BYTES_MAX)
        return reader_fail(reader, "a key must be text of 1 to %d bytes, and not null",
                           KEY_BYTES_MAX);
    if (strstr(key.text, NO_BREAK_SPACE))
        return reader_fail(reader, "%s", no_break_space);
    if (advance(reader) < 0)
        return -1;
    if (!key.quoted && strcmp(key.text, "<<") == 0)
        return read_merge(reader, map, depth);
    struct yaml_node *entry = (struct yaml_node *)yaml_node_get(map, key.text);
    if (entry && strv_has(written, key.text))
        return fail(reader->err, "line %ld: duplicate key '%s', first given on line %ld", line,
                    key.text, entry->line);
    if (!entry && !(entry = add_entry(reader, map, key.text, line)))
        return -1;
    strv_push(written, key.text);
    yaml_node_clear(entry);
    *entry = (struct yaml_node){.key = STEAL(key.text), .line = line};
    return read_node(reader, entry, depth);
}

static int read_map(struct reader *reader, struct yaml_node *map, int depth)
{
    AUTO(strv) struct strv written = {0};

    map->kind = NODE_MAP;
    while (advance(reader) == 0) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return 0;
        if (read_entry(reader, map, &written, depth + 1) < 0)
            return -1;
    }
    return -1;
}

static int remember(struct reader *reader, const char *name, const struct yaml_node *node)
{
    if (reader->anchors.count == ENTRIES_MAX)
        return reader_fail(reader, "more than %d anchors", ENTRIES_MAX);
    struct anchor *anchor = VEC_PUSH(&reader->anchors);
    anchor->name = xstrdup(name);
    return copy(reader, &anchor->node, node, 0);
}

/* Reads what starts with the current event. The node has its key and line already. */
static int read_node(struct reader *reader, struct yaml_node *node, int depth)
{
    const yaml_event_t *event = &reader->event;

    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, depth);
    /* The three other kinds of event begin with the same two members. */
    const char *tag = (const char *)event->data.scalar.tag;
    AUTO_FREE char *anchor = xstrdup((const char *)event->data.scalar.anchor);
    if (tag && !text_starts(tag, "tag:yaml.org,2002:"))
        return reader_fail(reader, "'%s' is a YAML tag; quote text that starts with '!'", tag);
    if (check_limits(reader, NULL, depth) < 0)
        return -1;
    int status = event->type == YAML_SCALAR_EVENT           ? read_scalar(reader, node)
                 : event->type == YAML_SEQUENCE_START_EVENT ? read_list(reader, node, depth)
                                                            : read_map(reader, node, depth);
    return status == 0 && anchor ? remember(reader, anchor, node) : status;
}

static void drop_extensions(struct yaml_node *root)
{
    size_t kept = 0;

    VEC_EACH (entry, &root->children) {
        if (root->kind == NODE_MAP && text_starts(entry->key, "x-"))
            yaml_node_clear(entry);
        else
            root->children.items[kept++] = *entry;
    }
    root->children.count = kept;
}

int yaml_read(struct yaml_node *root, const char *bytes, size_t length, struct error *err)
{
    AUTO(reader) struct reader reader = {.bytes = bytes, .length = length, .err = err};

    if (!yaml_parser_initialize(&reader.parser))
        abort();
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)bytes, length);
    while (advance(&reader) == 0) {
        AUTO(yaml_node) struct yaml_node next = {0};

        if (reader.event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (reader.event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (advance(&reader) < 0)
            return -1;
        next.line = event_line(&reader);
        if (read_node(&reader, &next, 0) < 0)
            return -1;
        if (yaml_node_is_empty(&next))
            continue;
        if (root->kind != NODE_NULL)
            return yaml_node_fail(&next, err,
                                  "a second document follows '---'; the file takes one");
        drop_extensions(&next);
        *root = next;
        next = (struct yaml_node){0};
    }
    return -1;
}

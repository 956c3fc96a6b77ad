#include "checks/xml.h"

#include <expat.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "checks/xml_input.h"

#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

struct parse {
    const struct xml_handlers *handlers;
    void *context;
    XML_Parser parser;
    struct error *err;
    bool refused;
    long depth;
};

/* Expat's allocator takes no context. */
static _Thread_local size_t memory_used;

static void *limited_realloc(void *old, size_t size)
{
    size_t others = memory_used - malloc_usable_size(old);

    if (size > XML_MEMORY_MAX || others + size > XML_MEMORY_MAX)
        return NULL;

    void *block = xrealloc(old, size ? size : 1);
    memory_used = others + malloc_usable_size(block);
    return block;
}

static void *limited_malloc(size_t size)
{
    return limited_realloc(NULL, size);
}

static void limited_free(void *block)
{
    memory_used -= malloc_usable_size(block);
    free(block);
}

/* After fail(). Expat may still call a handler or two. */
static void refuse(struct parse *parse)
{
    parse->refused = true;
    XML_StopParser(parse->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct parse *parse = context;
    const struct xml_tag tag = {name, attributes, ++parse->depth};

    if (!parse->refused && parse->handlers->start(parse->context, &tag, parse->err) < 0)
        refuse(parse);
}

static void on_end(void *context, const char *name)
{
    struct parse *parse = context;

    (void)name;
    if (!parse->refused && parse->handlers->end(parse->context, parse->depth--, parse->err) < 0)
        refuse(parse);
}

static void on_text(void *context, const char *bytes, int length)
{
    struct parse *parse = context;

    if (!parse->refused)
        parse->handlers->text(parse->context, bytes, (size_t)length);
}

/* Entities and default attributes let a small file grow without bound. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations)
{
    struct parse *parse = context;

    (void)name;
    (void)system;
    (void)public;
    if (!has_declarations)
        return;
    fail(parse->err, "its DOCTYPE has declarations, which JUnit files have no use for");
    refuse(parse);
}

static int explain(const struct parse *parse, bool at_end)
{
    enum XML_Error code = XML_GetErrorCode(parse->parser);
    unsigned long line = XML_GetCurrentLineNumber64(parse->parser);

    if (parse->refused)
        return -1;
    if (code == XML_ERROR_NO_MEMORY)
        return fail(parse->err, "line %lu: a tag is too long or too deep to read in %d MiB", line,
                    XML_MEMORY_MAX >> 20);
    if (at_end && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                   code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION))
        return fail(parse->err, "it is cut short at line %lu; did its writer crash?", line);
    return fail(parse->err, "line %lu: %s", line, XML_ErrorString(code));
}

static int feed(struct parse *parse, int fd)
{
    AUTO(xml_input) struct xml_input input = {0};
    AUTO(buf) struct buf text = {0};
    off_t size = lseek(fd, 0, SEEK_END);

    if (size > XML_FILE_MAX)
        return fail(parse->err, "it is larger than %d MiB", XML_FILE_MAX >> 20);
    if (xml_input_open(&input, fd, size, parse->err) < 0)
        return -1;
    for (int more = 1; more;) {
        more = xml_input_read(&input, &text, parse->err);
        if (more < 0)
            return -1;
        if (XML_Parse(parse->parser, buf_text(&text), (int)text.length, !more) != XML_STATUS_OK)
            return explain(parse, !more);
    }
    return 0;
}

int xml_read(int fd, const struct xml_handlers *handlers, void *context, struct error *err)
{
    static const XML_Memory_Handling_Suite memory = {limited_malloc, limited_realloc, limited_free};
    struct parse parse = {.handlers = handlers, .context = context, .err = err};

    parse.parser = must(XML_ParserCreate_MM("UTF-8", &memory, NULL));
    XML_SetUserData(parse.parser, &parse);
    XML_SetElementHandler(parse.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parse.parser, on_text);
    XML_SetStartDoctypeDeclHandler(parse.parser, on_doctype);

    int status = feed(&parse, fd);
    XML_ParserFree(parse.parser);
    return status;
}

const char *xml_attribute(const struct xml_tag *tag, const char *name)
{
    for (const char **pair = tag->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return "";
}

bool xml_attribute_is(const struct xml_tag *tag, const char *name, const char *value)
{
    return strcmp(xml_attribute(tag, name), value) == 0;
}

bool xml_tag_is(const struct xml_tag *tag, const char *name)
{
    return strcmp(tag->name, name) == 0;
}

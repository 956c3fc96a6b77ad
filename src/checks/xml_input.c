#include "checks/xml_input.h"

#include <errno.h>
#include <expat.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"

#define REPLACEMENT "\xef\xbf\xbd"

enum {
    CHUNK = 64 * 1024,
    DECLARATION_MAX = 512,
    CHARACTER_MAX = 16, /* bytes, in any encoding or as a reference */
    HOLE = 256          /* so many NULs are data that a file system lost, not a test's output */
};

static ssize_t read_ahead(const struct xml_input *input, char *bytes, size_t max, struct error *err)
{
    size_t wanted = MIN(max, (size_t)(input->size - input->at));
    ssize_t length = TEMP_FAILURE_RETRY(pread(input->fd, bytes, wanted, input->at));

    return length < 0 ? fail(err, "%s", strerror(errno)) : length;
}

static void on_declaration(void *name, const char *version, const char *encoding, int standalone)
{
    (void)version;
    (void)standalone;
    if (encoding)
        replace(name, xstrdup(encoding));
}

/* Expat reads the declaration, but decodes few encodings and nothing after a bad byte. */
static char *declared_encoding(const char *start, size_t length)
{
    if (length >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return xstrdup("UTF-16");

    XML_Parser parser = must(XML_ParserCreate(NULL));
    char *name = xstrdup("UTF-8");
    const char *end = memchr(start, '>', length);

    XML_SetUserData(parser, &name);
    XML_SetXmlDeclHandler(parser, on_declaration);
    /* In UTF-16 the '>' has a second byte. */
    XML_Parse(parser, start, end ? (int)MIN(length, (size_t)(end - start) + 2) : 0, XML_FALSE);
    XML_ParserFree(parser);
    return name;
}

int xml_input_open(struct xml_input *input, int fd, off_t size, struct error *err)
{
    char start[DECLARATION_MAX];

    *input = (struct xml_input){.fd = fd, .size = size};
    ssize_t length = read_ahead(input, start, sizeof(start), err);
    if (length < 0)
        return -1;

    AUTO_FREE char *encoding = declared_encoding(start, (size_t)length);
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1)
        return fail(err, "its encoding '%.60s' is unknown", encoding);
    input->decoder = decoder;
    return 0;
}

/* Returns how many bytes it took: all but a character that the next ones complete. */
static size_t decode(struct xml_input *input, char *bytes, size_t length, bool last)
{
    size_t left = length;

    while (left) {
        char decoded[4096];
        char *end = decoded;
        size_t room = sizeof(decoded);
        int problem = iconv(input->decoder, &bytes, &left, &end, &room) == (size_t)-1 ? errno : 0;

        buf_add(&input->decoded, decoded, (size_t)(end - decoded));
        if (problem == EINVAL && !last)
            break;
        if (problem && problem != E2BIG) {
            buf_puts(&input->decoded, REPLACEMENT);
            bytes++;
            left--;
        }
    }
    return length - left;
}

/* The length of a reference such as &#27; or &#x1B; at the start of `text`, or 0. */
static size_t read_reference(const char *text, long *code)
{
    if (text[0] != '&' || text[1] != '#')
        return 0;

    bool hex = text[2] == 'x';
    const char *number = text + 2 + hex;
    size_t digits = strspn(number, hex ? "0123456789abcdefABCDEF" : "0123456789");
    if (!digits || digits > 8 || number[digits] != ';')
        return 0;
    *code = strtol(number, NULL, hex ? 16 : 10);
    return (size_t)(number - text) + digits + 1;
}

/* The length of the character or reference at the start of `text`; UNKNOWN is a bad byte's code. */
static size_t read_character(const char *text, size_t available, long *code)
{
    size_t length = read_reference(text, code);

    if (length)
        return length;
    length = utf8_length(text, available);
    *code = length ? (unsigned char)*text : UNKNOWN;
    if (length > 1)
        *code &= 0x7f >> length;
    for (size_t i = 1; i < length; i++)
        *code = *code << 6 | (text[i] & 0x3f);
    return MAX(length, 1);
}

static bool xml_allows(long code)
{
    if (code < ' ')
        return code == '\t' || code == '\n' || code == '\r';
    return code < 0xd800 || (code >= 0xe000 && code <= 0xfffd) ||
           (code >= 0x10000 && code <= 0x10ffff);
}

static void put_substitute(struct buf *text, long code)
{
    if (code >= 0 && code < ' ')
        buf_add(text, (unsigned char[]){0xe2, 0x90, (unsigned char)(0x80 + code)}, 3);
    else
        buf_puts(text, REPLACEMENT);
}

/* Moves the characters that start before `end` from the decoded text to `text`. */
static int hand_out(struct xml_input *input, size_t end, struct buf *text, struct error *err)
{
    struct buf *decoded = &input->decoded;
    size_t copied = 0;
    size_t at = 0;

    if (!end)
        return 0;
    while (at < end) {
        const char *next = decoded->data + at;
        long code = (unsigned char)*next;
        size_t length =
            code == '&' || code >= 0x80 ? read_character(next, decoded->length - at, &code) : 1;

        input->nuls = *next ? 0 : input->nuls + 1;
        if (input->nuls == HOLE)
            return fail(err, "it has a hole of NUL bytes; did two processes write it at once?");
        if (!xml_allows(code)) {
            buf_add(text, decoded->data + copied, at - copied);
            put_substitute(text, code);
            copied = at + length;
        }
        at += length;
    }
    buf_add(text, decoded->data + copied, at - copied);
    memmove(decoded->data, decoded->data + at, decoded->length - at);
    buf_truncate(decoded, decoded->length - at);
    return 0;
}

int xml_input_read(struct xml_input *input, struct buf *text, struct error *err)
{
    char bytes[CHUNK];
    ssize_t length = read_ahead(input, bytes, sizeof(bytes), err);

    if (length < 0)
        return -1;

    bool last = length < CHARACTER_MAX;
    input->at += (off_t)decode(input, bytes, (size_t)length, last);

    size_t kept = last ? 0 : MIN(input->decoded.length, (size_t)CHARACTER_MAX);
    buf_truncate(text, 0);
    return hand_out(input, input->decoded.length - kept, text, err) < 0 ? -1 : !last;
}

void xml_input_clear(struct xml_input *input)
{
    if (input->decoder)
        iconv_close(input->decoder);
    buf_clear(&input->decoded);
    *input = (struct xml_input){0};
}

/* <Site><Testing><Test Status="failed">
 *   <Name>
 *   <Results>
 *     <NamedMeasurement name="Completion Status"><Value>
 *     <Measurement><Value>, the output */
#include "checks/ctest_xml.h"

#include <math.h>
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

#include "base/text.h"
#include "checks/number.h"

enum {
    DEPTH_TESTING = 2,
    DEPTH_TEST,
    DEPTH_NAME,
    DEPTH_MEASUREMENT,
    FIELD_MAX = 1024 * 1024 /* by default ctest keeps 300 KiB of a test's output */
};

bool ctest_is_skip(const char *reason)
{
    return text_starts(reason, "SKIP_") || strcmp(reason, "Disabled") == 0;
}

static void begin_test(struct ctest_xml *file, struct test_draft *draft, const struct xml_tag *tag)
{
    file->in_test = true;
    file->not_run = xml_attribute_is(tag, "Status", "notrun");
    draft->test.status = xml_attribute_is(tag, "Status", "passed") ? TEST_PASSED : TEST_FAILED;
    draft->test.seconds = NAN;
    draft->test.line = UNKNOWN;
}

static enum ctest_field measured_field(const struct xml_tag *tag)
{
    if (xml_tag_is(tag, "Measurement"))
        return CTEST_OUTPUT;
    if (xml_attribute_is(tag, "name", "Execution Time"))
        return CTEST_SECONDS;
    if (xml_attribute_is(tag, "name", "Exit Code"))
        return CTEST_ENDING;
    return xml_attribute_is(tag, "name", "Completion Status") ? CTEST_COMPLETION : CTEST_OTHER;
}

void ctest_xml_start(struct ctest_xml *file, struct test_draft *draft, const struct xml_tag *tag)
{
    buf_truncate(&file->text, 0);
    file->compressed = xml_attribute_is(tag, "compression", "gzip");
    if (tag->depth == DEPTH_TESTING)
        file->has_testing |= xml_tag_is(tag, "Testing");
    else if (tag->depth == DEPTH_TEST && file->has_testing && xml_tag_is(tag, "Test"))
        begin_test(file, draft, tag);
    else if (tag->depth == DEPTH_NAME && file->in_test && xml_tag_is(tag, "Name"))
        file->field = CTEST_NAME;
    else if (tag->depth == DEPTH_MEASUREMENT && file->in_test)
        file->field = measured_field(tag);
}

void ctest_xml_text(struct ctest_xml *file, struct test_draft *draft, const char *bytes,
                    size_t length)
{
    if (file->field == CTEST_OUTPUT && !file->compressed)
        test_draft_append(draft, &draft->output, bytes, length);
    else if (file->field != CTEST_OTHER && file->text.length < FIELD_MAX)
        buf_add(&file->text, bytes, length);
}

/* "gzip" is zlib's format in base64. The output changes no verdict, so a damaged one is just cut.
 */
static void inflate_output(struct ctest_xml *file, struct test_draft *draft)
{
    AUTO_FREE unsigned char *packed = xcalloc(file->text.length + 1, 1);
    int length = EVP_DecodeBlock(packed, (const unsigned char *)buf_text(&file->text),
                                 (int)file->text.length);
    z_stream stream = {.next_in = packed, .avail_in = length > 0 ? (uInt)length : 0};

    for (int status = inflateInit(&stream); status == Z_OK && file->inflated < XML_FILE_MAX;) {
        char bytes[16 * 1024];

        stream.next_out = (Bytef *)bytes;
        stream.avail_out = sizeof(bytes);
        status = inflate(&stream, Z_NO_FLUSH);

        size_t count = sizeof(bytes) - stream.avail_out;
        for (size_t i = 0; i < count; i++)
            if (!bytes[i])
                bytes[i] = ' ';
        test_draft_append(draft, &draft->output, bytes, count);
        file->inflated += count;
    }
    inflateEnd(&stream);
}

static void take_field(struct ctest_xml *file, struct test_draft *draft)
{
    const char *text = buf_text(&file->text);
    bool failed = draft->test.status == TEST_FAILED;

    switch (file->field) {
    case CTEST_NAME:
        replace(&draft->test.name, text_line(text, TEST_NAME_MAX));
        break;
    case CTEST_SECONDS:
        draft->test.seconds = number_parse(text);
        break;
    case CTEST_ENDING:
    case CTEST_COMPLETION:
        if (file->field == CTEST_COMPLETION && file->not_run && ctest_is_skip(text))
            draft->test.status = TEST_SKIPPED;
        /* "Timeout" or "SEGFAULT" is a message; these two words say less than the output. */
        if (failed && strcmp(text, "Failed") != 0 && strcmp(text, "Completed") != 0)
            test_draft_set_status(draft, draft->test.status, text);
        break;
    case CTEST_OUTPUT:
        if (failed && file->compressed)
            inflate_output(file, draft);
        break;
    case CTEST_OTHER:
        break;
    }
    file->field = CTEST_OTHER;
}

bool ctest_xml_end(struct ctest_xml *file, struct test_draft *draft, long depth)
{
    take_field(file, draft);
    if (depth != DEPTH_TEST || !file->in_test)
        return false;
    file->in_test = false;
    return true;
}

void ctest_xml_clear(struct ctest_xml *file)
{
    buf_clear(&file->text);
}

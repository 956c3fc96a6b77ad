#include "checks/test_draft.h"

#include <string.h>

#include "base/escape.h"
#include "base/text.h"
#include "checks/failure.h"
#include "checks/xml_input.h"

enum {
    TEXT_KEPT = 32 * 1024
};

void test_draft_set_status(struct test_draft *draft, enum test_status status, const char *message)
{
    struct test_case *test = &draft->test;

    if (test->status == TEST_FAILED && (status != TEST_FAILED || test->message))
        return;
    test->status = status;
    replace(&test->message, *message ? xstrndup(message, strnlen(message, TEXT_KEPT)) : NULL);
}

/* XML cannot hold ESC. Returns the length of what stands for it here: ours, ctest's or pytest's. */
static size_t escape_length(const char *text)
{
    static const char *const spellings[] = {XML_ESCAPE_SYMBOL, "[NON-XML-CHAR-0x1B]", "#x1B"};

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (*text == *spellings[i] && text_starts(text, spellings[i]))
            return strlen(spellings[i]);
    return 0;
}

/* In place; `text` may be NULL. Returns its new length. */
static size_t remove_escapes(char *text)
{
    enum escape_part part = ESCAPE_TEXT;
    size_t kept = 0;

    if (!text)
        return 0;
    for (const char *at = text; *at;) {
        size_t length = escape_length(at);

        part = escape_next(part, length ? ESCAPE_BYTE : (unsigned char)*at);
        if (part == ESCAPE_TEXT)
            text[kept++] = *at;
        at += length ? length : 1;
    }
    text[kept] = '\0';
    return kept;
}

/* What follows a line may yet excuse it, so one near the end does not count. */
static bool has_early_cause(const struct buf *output)
{
    AUTO_FREE char *text = xstrdup(output->data);
    AUTO(cause) struct cause cause = {0};
    size_t length = remove_escapes(text);
    const char *line = failure_find_cause(&cause, text, NULL);

    return line && (size_t)(line - text) < length - length / 4;
}

void test_draft_append(struct test_draft *draft, struct buf *text, const char *bytes, size_t length)
{
    bool is_output = text == &draft->output;

    if (is_output && draft->output_has_cause)
        return;
    buf_add(text, bytes, length);
    if (text->length <= 2 * TEXT_KEPT)
        return;
    if (is_output && draft->test.status == TEST_FAILED && !draft->test.message &&
        has_early_cause(text)) {
        draft->output_has_cause = true;
        return;
    }
    memmove(text->data, text->data + text->length - TEXT_KEPT, TEXT_KEPT);
    buf_truncate(text, TEXT_KEPT);
}

static char *cleaned(struct buf *text, const struct secrets *secrets)
{
    buf_truncate(text, remove_escapes(text->data));
    return secrets_hide(secrets, buf_text(text));
}

/* Secrets go after the escapes, which may split one, and before anything is cut. */
void test_draft_finish(struct test_draft *draft, const char *workspace,
                       const struct secrets *secrets)
{
    struct test_case *test = &draft->test;

    if (!remove_escapes(test->name))
        replace(&test->name, xstrdup("(unnamed)"));
    if (!remove_escapes(test->message))
        replace(&test->message, NULL);
    secrets_hide_in(secrets, &test->name);
    secrets_hide_in(secrets, &test->file);
    secrets_hide_in(secrets, &test->message);
    if (test->message)
        replace(&test->message,
                text_utf8(test->message, strnlen(test->message, FAILURE_MESSAGE_MAX)));
    if (test->status == TEST_FAILED) {
        AUTO_FREE char *details = cleaned(&draft->details, secrets);
        AUTO_FREE char *output = cleaned(&draft->output, secrets);

        failure_describe(test, details, output, workspace);
    }
    if (test->file)
        failure_relative_file(test, workspace);
}

void test_draft_clear(struct test_draft *draft)
{
    test_case_clear(&draft->test);
    buf_clear(&draft->details);
    buf_clear(&draft->output);
    *draft = (struct test_draft){0};
}

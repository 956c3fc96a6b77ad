#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/masked_file.h"

#define TOKEN "hf_0123456789abcdefghijklmnopqrstuv"
#define ODD "it's \"a\" <b>&\\ $c\t\xc3\xa9"

TEST(a_value_is_found_however_it_is_quoted)
{
    static const char *const cases[][3] = {
        {ODD, "'it'\\''s \"a\" <b>&\\ $c\t\xc3\xa9'", "'***'"},
        {ODD, "$'it\\'s \"a\" <b>&\\\\ $c\\t\\303\\251'", "$'***'"},
        {ODD, "\"it's \\\"a\\\" <b>&\\\\ $c\\t\xc3\xa9\"", "\"***\""},
        {ODD, "it's &quot;a&quot; &lt;b&gt;&amp;\\ $c\t\xc3\xa9<", "***<"},
        {"it's my  horse!", "+ echo 'it'\\''s' my 'horse!' x", "+ echo '***' x"},
        {"my b\xc3\xa4r", "+ echo my $'b\\303\\244r'", "+ echo ***'"},
        {"b\xc3\xa4r\"\xf0\x9f\x90\xbb", "\"b\\u00e4r\\\"\\ud83d\\udc3b\"", "\"***\""},
        {"p@ss w/rd", "?p=p%40ss%20w%2Frd&", "?p=***&"},
        {"a b'c", "X=a\\ b\\'c", "X=***"},
        {"hunter22", "aHVudGVyMjI= dTpodW50ZXIyMg==", "***I= dTp***g=="},
        {"{\n  first line\n}\n", "{ first line }", "{ *** }"},
        {TOKEN, "hf_0123456789abc\n...", "hf_0123456789abc\n..."},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(secrets) struct secrets secrets = {0};

        secrets_add(&secrets, cases[i][0], SECRET_BYTES_MIN);
        AUTO_FREE char *hidden = secrets_hide(&secrets, cases[i][1]);
        assert_string_equal(hidden, cases[i][2]);
    }
}

static void read_on(struct masked_file *file, size_t size, struct buf *out)
{
    char bytes[256];

    for (ssize_t got; (got = masked_read(file, bytes, size)) > 0;)
        buf_add(out, bytes, (size_t)got);
}

TEST(no_way_of_writing_or_reading_a_file_changes_what_is_masked)
{
    static const char text[] = TOKEN TOKEN " hf_0123456789abX\nabababab, top\nsecret\n"
                                           "hf_0123456789abcde... hf_0123456789abcdef";
    AUTO(secrets) struct secrets secrets = {0};

    secrets_add(&secrets, TOKEN, SECRET_BYTES_MIN);
    secrets_add(&secrets, "abab", SECRET_BYTES_MIN);
    secrets_add(&secrets, ", top\nsecret", SECRET_BYTES_MIN);
    for (size_t written = 1; written < sizeof(text); written += 1 + written / 8) {
        for (size_t size = 3; size < 256; size += 1 + size / 4) {
            AUTO_CLOSE int fd = memfd_create("log", 0);
            struct masked_file file = {&secrets, fd, .growing = true};
            AUTO(buf) struct buf out = {0};

            for (const char *at = text; *at; at += strnlen(at, written)) {
                fd_write(fd, at, strnlen(at, written));
                read_on(&file, size, &out);
            }
            file.growing = false;
            read_on(&file, size, &out);
            assert_string_equal(out.data, "****** hf_0123456789abX\n******\n***\n***... ***");
        }
    }
}

TEST(a_file_is_masked_from_any_place_and_can_keep_its_size)
{
    AUTO(secrets) struct secrets secrets = {0};
    AUTO_CLOSE int fd = memfd_create("log", 0);
    char bytes[64];

    secrets_add(&secrets, TOKEN, SECRET_BYTES_MIN);
    fd_write(fd, "\0" TOKEN "\0\n", sizeof(TOKEN) + 2);
    for (off_t at = 2; at <= (off_t)sizeof(TOKEN); at++) {
        struct masked_file file = {&secrets, fd, at, .growing = true};

        assert_int_equal(masked_read(&file, bytes, sizeof(bytes)), 2);
        assert_memory_equal(bytes, "\0\n", 2);
    }
    struct masked_file file = {&secrets, fd, .keeps_size = true};
    assert_int_equal(masked_read(&file, bytes, sizeof(bytes)), sizeof(TOKEN) + 2);
    assert_int_equal(strspn(bytes + 1, "*"), strlen(TOKEN));
}

UNIT_TESTS(secrets, cmocka_unit_test(a_value_is_found_however_it_is_quoted),
           cmocka_unit_test(no_way_of_writing_or_reading_a_file_changes_what_is_masked),
           cmocka_unit_test(a_file_is_masked_from_any_place_and_can_keep_its_size))

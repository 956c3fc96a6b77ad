#include "report/log_pieces.h"

#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "unit.h"

struct kept {
    struct buf text; /* each piece after its "@LINE " */
    size_t longest;
    long lines;
};

static void kept_clear(struct kept *kept)
{
    buf_clear(&kept->text);
}

static void take(const struct log_piece *piece, void *context)
{
    struct kept *kept = context;
    size_t length = strlen(piece->text);

    buf_printf(&kept->text, "@%ld %s", piece->line, piece->text);
    kept->longest = length > kept->longest ? length : kept->longest;
}

static void keep(struct kept *kept, const char *log, long share, long line,
                 const struct secrets *secrets)
{
    unit_write("log", log);
    AUTO_CLOSE int fd = open("log", O_RDONLY);
    const struct log_choice choice = {(long)strlen(log), share, line};

    kept_clear(kept);
    kept->lines = log_pieces_read(fd, secrets, choice, take, kept);
}

/* Each has ten bytes, and says its number. */
static char *numbered_lines(int count)
{
    struct buf log = {0};

    for (int line = 1; line <= count; line++)
        buf_printf(&log, "%09d\n", line);
    return buf_take(&log);
}

TEST(a_log_that_fits_is_whole_and_clean)
{
    AUTO(kept) struct kept kept = {0};

    keep(&kept, "\33[31mred\33[0m\r\n\n10%\r99%\n\xff\33\nlast", 100, 2, NULL);
    assert_string_equal(kept.text.data, "@1 red\n\n99%\n\xef\xbf\xbd\nlast\n");
    assert_int_equal(kept.lines, 5);
    keep(&kept, "", 0, UNKNOWN, NULL);
    assert_int_equal(kept.lines + (long)kept.text.length, 0);
}

TEST(a_long_log_keeps_its_start_its_end_and_the_lines_around_the_cause)
{
    static const struct {
        long share;
        long line;
        const char *kept;
    } cases[] = {
        {80, 15000,
         "@1 000000001\n@14998 000014998\n000014999\n000015000\n000015001\n000015002\n000015003\n"
         "@19999 000019999\n000020000\n"},
        {40, UNKNOWN, "@1 000000001\n@19998 000019998\n000019999\n000020000\n"},
        {40, 2, "@1 000000001\n000000002\n000000003\n@20000 000020000\n"},
        {40, 99999, "@1 000000001\n@20000 000020000\n"},
        {0, 7, "@7 000000007\n"},
    };
    AUTO_FREE char *log = numbered_lines(20000);
    AUTO(kept) struct kept kept = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        keep(&kept, log, cases[i].share, cases[i].line, NULL);
        assert_string_equal(kept.text.data, cases[i].kept);
        assert_int_equal(kept.lines, 20000);
    }
}

TEST(a_log_comes_in_small_pieces_that_know_their_lines)
{
    AUTO_FREE char *log = numbered_lines(20000);
    AUTO(kept) struct kept kept = {0};

    keep(&kept, log, 200000, UNKNOWN, NULL);
    assert_contains(kept.text.data, "000006554\n@6555 000006555\n");
    assert_in_range(kept.longest, 1, 70000);
}

TEST(of_an_endless_line_the_start_is_kept_and_of_a_progress_bar_the_end)
{
    AUTO_FREE char *endless = memset(xcalloc(200001, 1), 'x', 200000);
    AUTO(buf) struct buf bar = {0};
    AUTO(kept) struct kept kept = {0};

    keep(&kept, endless, 1 << 20, UNKNOWN, NULL);
    assert_true(text_ends(kept.text.data, "xx... [183616 more bytes]\n"));
    for (int i = 1; i <= 20000; i++)
        buf_printf(&bar, "\rstep %d", i);
    buf_puts(&bar, "\r\ndone\n");
    keep(&kept, bar.data, 1 << 20, UNKNOWN, NULL);
    assert_string_equal(kept.text.data, "@1 step 20000\ndone\n");
}

TEST(a_secret_is_masked_where_a_colour_splits_it_and_where_its_line_is_cut)
{
    AUTO_FREE char *log =
        xasprintf("hunter\33[1m2hunter2\n%*shunter2hunter2\n", LOG_LINE_MAX - 6, "");
    AUTO(secrets) struct secrets secrets = {0};
    AUTO(kept) struct kept kept = {0};

    secrets_add(&secrets, "hunter2hunter2", SECRET_BYTES_MIN);
    keep(&kept, log, 1 << 20, UNKNOWN, &secrets);
    assert_true(text_starts(kept.text.data, "@1 ***\n"));
    assert_null(strstr(kept.text.data, "hunt"));
}

UNIT_TESTS(log_pieces, cmocka_unit_test(a_log_that_fits_is_whole_and_clean),
           cmocka_unit_test(a_long_log_keeps_its_start_its_end_and_the_lines_around_the_cause),
           cmocka_unit_test(a_log_comes_in_small_pieces_that_know_their_lines),
           cmocka_unit_test(of_an_endless_line_the_start_is_kept_and_of_a_progress_bar_the_end),
           cmocka_unit_test(a_secret_is_masked_where_a_colour_splits_it_and_where_its_line_is_cut))

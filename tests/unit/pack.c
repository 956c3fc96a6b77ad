#include "archive/pack_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/process.h"
#include "unit.h"

static int archive_fd;

static struct pack *begin(void)
{
    assert_int_equal(dir_remove("w", NULL), 0);
    archive_fd = open("a.tar.gz", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return must(pack_open(archive_fd, NULL));
}

static void assert_tar_says(const char *option, const char *expected)
{
    AUTO(process) struct process tar = {0};

    strv_push_all(&tar.argv, "tar", option, "a.tar.gz", "--quoting-style=literal", NULL);
    assert_int_equal(process_check(&tar, NULL), 0);
    assert_string_equal(buf_text(&tar.output), expected);
}

static void finish(struct pack *pack, const char *names)
{
    assert_int_equal(pack_finish(pack, NULL), 0);
    pack_destroy(pack);
    close(archive_fd);
    assert_tar_says("-tzf", names);
}

static long match(struct pack *pack, const char *name, const char *root, const char *pattern,
                  const char *except)
{
    AUTO_CLOSE int top = open(root, O_RDONLY | O_DIRECTORY);

    return pack_matching(pack, name, top, pattern, except, NULL);
}

TEST(tar_reads_back_names_of_any_bytes_and_length)
{
    struct pack *pack = begin();
    AUTO_FREE char *path = xasprintf("w/out/\xff\xc3\xa9 %0200d", 7);
    AUTO_FREE char *names = xasprintf("result.json\nj/\nj/%s\n", path + strlen("w/out/"));

    unit_write(path, "two");
    assert_int_equal(pack_text(pack, "result.json", "one", NULL), 0);
    assert_int_equal(pack_tree(pack, "j", "w", "out", NULL), 1);
    finish(pack, names);
    assert_tar_says("-xzOf", "onetwo");
}

TEST(links_are_stored_and_never_followed)
{
    struct pack *pack = begin();

    unit_write("private/token", "secret");
    unit_write("w/out/log", "log");
    assert_int_equal(symlink("../../private", "w/out/link"), 0);
    assert_int_equal(mkfifo("w/out/fifo", 0600), 0);
    assert_int_equal(pack_tree(pack, "a", "w", "out", NULL), 2);
    assert_int_equal(pack_tree(pack, "b", "w", "out/link/token", NULL), 0);
    assert_int_equal(pack_tree(pack, "c", "w", "../private", NULL), 0);
    assert_int_equal(pack_tree(pack, "d", "w", "missing", NULL), 0);
    assert_int_equal(match(pack, "e", "w", "**/token", NULL), 0);
    assert_int_equal(match(pack, "f", "w", "../private/*", NULL), 0);
    finish(pack, "a/\na/link\na/log\n");
    assert_tar_says("-xzOf", "log");
}

TEST(what_two_patterns_match_is_stored_once)
{
    struct pack *pack = begin();

    unit_write("w/top.xml", "");
    unit_write("w/.hidden.xml", "");
    unit_write("w/build/a/b/deep.xml", "");
    unit_write("w/build/a/.tag", "");
    unit_write("w/build/other", "");
    assert_int_equal(match(pack, "x", "w", "**/**/*.xml", NULL), 2);
    assert_int_equal(match(pack, "x", "w", "./b[t-v]ild/?/**", NULL), 2);
    finish(pack, "x/build/a/b/deep.xml\nx/top.xml\nx/build/a/\nx/build/a/.tag\nx/build/a/b/\n");
}

TEST(patterns_leave_out_git_and_the_state_folder_but_work_inside_it)
{
    struct pack *pack = begin();

    unit_write("w/.git/config", "token");
    unit_write("w/state/copy/kept", "");
    unit_write("w/file", "");
    assert_int_equal(match(pack, "x", "w", "**", "w/state"), 1);
    assert_int_equal(match(pack, "x", "w", "state/copy/*", "w/state"), 0);
    assert_int_equal(match(pack, "y", "w/state/copy", "*", "w/state"), 1);
    finish(pack, "x/\nx/file\ny/kept\n");
}

TEST(only_equal_content_with_an_equal_mode_is_linked)
{
    struct pack *pack = begin();
    AUTO_FREE char *one = xasprintf("%01000d", 1);
    AUTO_FREE char *two = xasprintf("%01000d", 2);
    AUTO_FREE char *stored = xasprintf("%s%s%s", one, two, one);

    unit_write("w/a", one);
    unit_write("w/b", two);
    unit_write("w/c", one);
    unit_write("w/tool", one);
    assert_int_equal(chmod("w/tool", 0755), 0);
    assert_int_equal(match(pack, "x", "w", "*", NULL), 4);
    finish(pack, "x/a\nx/b\nx/c\nx/tool\n");
    assert_tar_says("-xzOf", stored);
}

TEST(a_file_past_the_limit_is_left_out_and_a_smaller_one_still_fits)
{
    struct pack *pack = begin();

    unit_write("w/a/log", "123");
    unit_write("w/b/log", "123");
    unit_write("w/c/log", "1");
    pack_limit(pack, 5);
    assert_int_equal(match(pack, "x", "w", "*/log", NULL), 3);
    assert_int_equal(pack_totals(pack)->left_out, 1);
    finish(pack, "x/a/log\nx/c/log\n");
}

TEST(a_full_disk_is_an_error)
{
    AUTO_CLOSE int full = open("/dev/full", O_WRONLY);
    struct pack *pack = must(pack_open(full, NULL));
    struct error err;

    pack_text(pack, "name", "text", NULL);
    assert_int_equal(pack_finish(pack, &err), -1);
    assert_contains(err.text, strerror(ENOSPC));
    pack_destroy(pack);
}

UNIT_TESTS(pack, cmocka_unit_test(tar_reads_back_names_of_any_bytes_and_length),
           cmocka_unit_test(links_are_stored_and_never_followed),
           cmocka_unit_test(what_two_patterns_match_is_stored_once),
           cmocka_unit_test(patterns_leave_out_git_and_the_state_folder_but_work_inside_it),
           cmocka_unit_test(only_equal_content_with_an_equal_mode_is_linked),
           cmocka_unit_test(a_file_past_the_limit_is_left_out_and_a_smaller_one_still_fits),
           cmocka_unit_test(a_full_disk_is_an_error))

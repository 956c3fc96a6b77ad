#include "archive/copy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "unit.h"

TEST(a_copy_keeps_modes_times_and_links)
{
    const struct timespec then[] = {{1000, 0}, {2000, 0}};
    AUTO(buf) struct buf text = {0};
    struct stat status;

    unit_write("a/bin/.tool", "text");
    assert_int_equal(symlink("/nowhere", "a/link"), 0);
    assert_int_equal(mkfifo("a/fifo", 0600), 0);
    assert_int_equal(chmod("a/bin/.tool", 0751) | chmod("a/bin", 0555), 0);
    assert_int_equal(utimensat(AT_FDCWD, "a/bin/.tool", then, 0), 0);
    assert_int_equal(utimensat(AT_FDCWD, "a/bin", then, 0), 0);
    assert_int_equal(tree_copy("a", "new/a", NULL, NULL), 0);

    assert_int_equal(file_read("new/a/bin/.tool", 100, &text, NULL), 0);
    assert_string_equal(buf_text(&text), "text");
    assert_int_equal(stat("new/a/bin/.tool", &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, 0751);
    assert_int_equal(status.st_mtime, 2000);
    assert_int_equal(stat("new/a/bin", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0555);
    assert_int_equal(status.st_mtime, 2000);
    AUTO_FREE char *link = file_link_text("new/a/link");
    assert_string_equal(link, "/nowhere");
    assert_false(file_exists("new/a/fifo"));
}

TEST(git_and_the_state_folder_stay_behind)
{
    unit_write("b/.git/config", "");
    unit_write("b/module/.git", "");
    unit_write("b/module/.gitignore", "");
    unit_write("b/state/old", "");
    assert_int_equal(tree_copy("b", "b/state/one", "b/state", NULL), 0);
    assert_true(file_exists("b/state/one/module/.gitignore"));
    assert_false(file_exists("b/state/one/module/.git"));
    assert_false(file_exists("b/state/one/.git"));
    assert_false(file_exists("b/state/one/state"));

    assert_int_equal(tree_copy("b/state/one", "b/state/two", "b/state", NULL), 0);
    assert_true(file_exists("b/state/two/module/.gitignore"));
}

TEST(a_copy_inside_its_source_does_not_copy_itself)
{
    unit_write("c/file", "");
    assert_int_equal(tree_copy("c", "c/inner", NULL, NULL), 0);
    assert_true(file_exists("c/inner/file"));
    assert_false(file_exists("c/inner/inner"));
}

TEST(a_failure_names_the_file)
{
    struct error err;

    unit_write("d/file", "");
    unit_write("taken/file", "");
    assert_int_equal(tree_copy("d", "taken", NULL, &err), -1);
    assert_contains(err.text, "'d/file'");
}

UNIT_TESTS(copy, cmocka_unit_test(a_copy_keeps_modes_times_and_links),
           cmocka_unit_test(git_and_the_state_folder_stay_behind),
           cmocka_unit_test(a_copy_inside_its_source_does_not_copy_itself),
           cmocka_unit_test(a_failure_names_the_file))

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

TEST(a_copy_keeps_holes)
{
    const off_t size = 256L << 20;
    struct stat status;
    char read_back[8] = "";

    unit_write("e/sparse", "head");
    AUTO_CLOSE int source = open("e/sparse", O_WRONLY);
    assert_int_equal(pwrite(source, "middle", 6, size / 2 - 3), 6);
    assert_int_equal(ftruncate(source, size), 0);
    assert_int_equal(tree_copy("e", "new/e", NULL, NULL), 0);

    AUTO_CLOSE int copy = open("new/e/sparse", O_RDONLY);
    assert_int_equal(fstat(copy, &status), 0);
    assert_int_equal(status.st_size, size);
    assert_in_range(status.st_blocks * S_BLKSIZE, 0, size / 16);
    assert_int_equal(pread(copy, read_back, 5, 0), 5);
    assert_string_equal(read_back, "head");
    assert_int_equal(pread(copy, read_back, 7, size / 2 - 3), 7);
    assert_string_equal(read_back, "middle");
}

static ino_t inode_of(const char *path)
{
    struct stat status;

    assert_int_equal(stat(path, &status), 0);
    return status.st_ino;
}

TEST(hard_links_stay_linked_to_each_other_and_not_to_the_original)
{
    unit_write("f/bin/tool", "text");
    unit_write("f/lib/same", "text");
    assert_int_equal(link("f/bin/tool", "f/lib/alias") | link("f/bin/tool", "f/top"), 0);
    assert_int_equal(tree_copy("f/", "new/f", NULL, NULL), 0);
    assert_int_equal(inode_of("new/f/lib/alias"), inode_of("new/f/bin/tool"));
    assert_int_equal(inode_of("new/f/top"), inode_of("new/f/bin/tool"));
    assert_int_not_equal(inode_of("new/f/lib/same"), inode_of("new/f/bin/tool"));
    assert_int_not_equal(inode_of("new/f/bin/tool"), inode_of("f/bin/tool"));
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
           cmocka_unit_test(a_copy_keeps_holes),
           cmocka_unit_test(hard_links_stay_linked_to_each_other_and_not_to_the_original),
           cmocka_unit_test(git_and_the_state_folder_stay_behind),
           cmocka_unit_test(a_copy_inside_its_source_does_not_copy_itself),
           cmocka_unit_test(a_failure_names_the_file))

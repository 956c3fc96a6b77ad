#include "archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "artifact/zip_stream.h"
#include "base/dir.h"
#include "base/file.h"
#include "unit.h"

struct member {
    const char *name;
    mode_t mode; /* without a type, a hard link */
    const char *text;
};

#define FILE_MODE (S_IFREG | 0644)
#define MEMBERS(...) ((const struct member[]){__VA_ARGS__, {0}})

static const struct unpack_limits roomy = {1 << 20, 100};
static struct unpack_totals totals;
static struct error err;

static void write_tarball(const struct member *members)
{
    struct archive *archive = archive_write_new();

    archive_write_set_format_gnutar(archive);
    archive_write_add_filter_gzip(archive);
    archive_write_set_options(archive, "gzip:compression-level=0");
    assert_int_equal(archive_write_open_filename(archive, "in"), ARCHIVE_OK);
    for (const struct member *member = members; member->name; member++) {
        struct archive_entry *entry = archive_entry_new();
        size_t size = S_ISREG(member->mode) ? strlen(member->text) : 0;

        archive_entry_set_pathname(entry, member->name);
        archive_entry_set_mode(entry, member->mode);
        archive_entry_set_size(entry, (la_int64_t)size);
        if (S_ISLNK(member->mode))
            archive_entry_set_symlink(entry, member->text);
        else if (!member->mode)
            archive_entry_set_hardlink(entry, member->text);
        assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
        archive_write_data(archive, member->text, size);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
}

static int unpack_file(const char *path, const struct unpack_limits *limits)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY);

    assert_int_equal(dir_remove("box", NULL) | dir_make("box/out", 0700, NULL), 0);
    return unpack(fd, "box/out", limits, &totals, &err);
}

static void assert_refused(const struct member *members, const char *words)
{
    write_tarball(members);
    assert_int_equal(unpack_file("in", &roomy), -1);
    assert_contains(err.text, words);
    assert_false(file_exists("box/escaped"));
}

static void assert_content(const char *path, const char *expected)
{
    AUTO(buf) struct buf text = {0};

    assert_int_equal(file_read(path, 1000, &text, NULL), 0);
    assert_string_equal(buf_text(&text), expected);
}

static void write_bytes(const char *path, const char *bytes, size_t length)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    assert_int_equal(fd_write(fd, bytes, length), 0);
}

TEST(files_folders_and_links_come_out_without_dangerous_modes)
{
    struct stat status;

    write_tarball(MEMBERS({"./", S_IFDIR}, {"a/b/\xff\xc3\xa9", S_IFREG | 04100, "text"},
                          {"a", S_IFDIR}, {"a/link", S_IFLNK, "../a/b/\xff\xc3\xa9"},
                          {"hard", 0, "a/b/\xff\xc3\xa9"}));
    assert_int_equal(unpack_file("in", &roomy), 0);
    assert_content("box/out/a/link", "text");
    assert_int_equal(stat("box/out/hard", &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, 0700);
    assert_int_equal(totals.files, 3);
}

TEST(nothing_is_written_outside_through_a_link_or_twice)
{
    AUTO_FREE char *absolute = path_absolute("box/escaped");

    assert_refused(MEMBERS({"../escaped", FILE_MODE, ""}), "leads out");
    assert_refused(MEMBERS({"a/../../escaped", FILE_MODE, ""}), "leads out");
    assert_refused(MEMBERS({absolute, FILE_MODE, ""}), "leads out");
    assert_refused(MEMBERS({"hard", 0, "../../in"}), "leads out");
    assert_refused(MEMBERS({"a", S_IFLNK, "."}, {"a/b", FILE_MODE, ""}), "below a link");
    assert_refused(MEMBERS({"a", S_IFLNK, "b"}, {"a", FILE_MODE, ""}), "twice");
    assert_refused(MEMBERS({"a", FILE_MODE, ""}, {"a", S_IFDIR}), "twice");
}

TEST(links_that_lead_out_and_special_files_are_left_out)
{
    write_tarball(MEMBERS({"up", S_IFLNK, ".."}, {"root", S_IFLNK, "/"}, {"d/top", S_IFLNK, ".."},
                          {"d/chain", S_IFLNK, "top/.."}, {"moved", 0, "d/top"}, {"fifo", S_IFIFO},
                          {"up/escaped", FILE_MODE, ""}));
    assert_int_equal(unpack_file("in", &roomy), 0);
    assert_int_equal(totals.left_out, 5);
    assert_int_equal(totals.files, 2);
    assert_false(file_exists("box/escaped"));
}

TEST(limits_hold_to_the_byte_and_count_implied_folders)
{
    AUTO(buf) struct buf deep = {0};

    write_tarball(MEMBERS({"a", FILE_MODE, "12345"}, {"b/c/d", FILE_MODE, "67890"}));
    assert_int_equal(unpack_file("in", &(struct unpack_limits){10, 4}), 0);
    assert_int_equal(unpack_file("in", &(struct unpack_limits){9, 4}), -1);
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_contains(err.text, "limit of 9 bytes");
    assert_int_equal(unpack_file("in", &(struct unpack_limits){10, 3}), -1);
    assert_contains(err.text, "limit of 3 files");
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
    assert_string_equal(totals.last, "b/c/d");
    assert_true(file_exists("box/out/a") && !file_exists("box/out/b/c/d"));

    for (int i = 0; i <= UNPACK_DEPTH_MAX; i++)
        buf_puts(&deep, "d/");
    assert_refused(MEMBERS({deep.data, S_IFDIR}), "deeper than");
}

TEST(every_cut_and_a_changed_byte_are_noticed)
{
    AUTO(buf) struct buf bytes = {0};

    write_tarball(MEMBERS({"log", FILE_MODE, "precious"}));
    assert_int_equal(file_read("in", 1 << 20, &bytes, NULL), 0);
    for (size_t cut = 1; cut <= bytes.length; cut += cut < 16 ? 1 : 97) {
        write_bytes("cut", bytes.data, bytes.length - cut);
        assert_int_equal(unpack_file("cut", &roomy), -1);
        assert_contains(err.text, "corrupt");
    }
    *(char *)must(memmem(bytes.data, bytes.length, "precious", 8)) = 'P';
    write_bytes("changed", bytes.data, bytes.length);
    assert_int_equal(unpack_file("changed", &roomy), -1);
    assert_contains(err.text, "corrupt");
}

TEST(a_zip_stream_is_a_zip_with_that_digest_and_unpacks_down_to_the_logs)
{
    AUTO(zip_stream) struct zip_stream stream = {0};
    AUTO(digest) struct digest digest = {0};
    AUTO(buf) struct buf zip = {0};

    write_tarball(MEMBERS({"jobs/test/slurm.log", FILE_MODE, "text"}));
    AUTO_CLOSE int fd = open("in", O_RDONLY);
    assert_int_equal(zip_stream_open(&stream, fd, "logs.tar.gz", NULL), 0);
    assert_int_equal(zip_stream_finish(&stream, NULL), 0);
    buf_add(&zip, stream.head.data, stream.head.length);
    assert_int_equal(file_read("in", 1 << 20, &zip, NULL), 0);
    buf_add(&zip, stream.tail.data, stream.tail.length);
    digest_add(&digest, zip.data, zip.length);

    AUTO_FREE char *digits = digest_finish(&digest);
    assert_string_equal(stream.sha256, digits);
    write_bytes("zip", zip.data, zip.length);
    assert_int_equal(unpack_file("zip", &roomy), 0);
    assert_content("box/out/jobs/test/slurm.log", "text");
    assert_int_equal(totals.files, 1);
}

UNIT_TESTS(unpack, cmocka_unit_test(files_folders_and_links_come_out_without_dangerous_modes),
           cmocka_unit_test(nothing_is_written_outside_through_a_link_or_twice),
           cmocka_unit_test(links_that_lead_out_and_special_files_are_left_out),
           cmocka_unit_test(limits_hold_to_the_byte_and_count_implied_folders),
           cmocka_unit_test(every_cut_and_a_changed_byte_are_noticed),
           cmocka_unit_test(a_zip_stream_is_a_zip_with_that_digest_and_unpacks_down_to_the_logs))

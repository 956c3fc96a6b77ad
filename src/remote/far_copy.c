#include "remote/far_copy.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "archive/pack_tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/install.h"
#include "base/template.h"
#include "base/text.h"
#include "config.h"
#include "remote/messages.h"

/* Written by contrib/packaging/portable. */
#define FILE_LIST "portable-files"

enum {
    LIST_MAX = 1024 * 1024,
    ARCHIVE_MAX = 256 * 1024 * 1024,
};

char *far_copy_folder(void)
{
    return xasprintf(".local/opt/slurm-ci-%s-p%d-`uname -m`", PACKAGE_VERSION, PROTOCOL);
}

bool far_copy_is_possible(void)
{
    AUTO_FREE char *list = install_libexec(FILE_LIST);

    return file_exists(list);
}

/* Only the listed files: the tarball may have been unpacked into a prefix with much else. */
static int pack_files(struct pack *pack, struct error *err)
{
    AUTO_FREE char *list = install_libexec(FILE_LIST);
    AUTO_FREE char *program = install_program();
    AUTO_FREE char *bin = path_folder(program);
    AUTO_FREE char *prefix = path_folder(bin);
    AUTO(buf) struct buf text = {0};
    AUTO(strv) struct strv names = {0};

    if (file_read(list, LIST_MAX, &text, err) < 0)
        return -1;
    strv_split(&names, buf_text(&text), "\n");
    for (size_t i = 0; i < names.count; i++) {
        long stored = pack_tree(pack, names.items[i], prefix, names.items[i], err);

        if (stored < 0)
            return -1;
        if (stored == 0)
            return fail(err, "'%s/%s' is missing on this side", prefix, names.items[i]);
    }
    return pack_finish(pack, err);
}

static int make_archive(struct buf *archive, struct error *err)
{
    FILE *file = tmpfile();

    if (!file)
        return fail_errno(err, "cannot make a temporary file");
    struct pack *pack = pack_open(fileno(file), err);
    int status = pack ? pack_files(pack, err) : -1;

    pack_destroy(pack);
    if (status == 0 &&
        (lseek(fileno(file), 0, SEEK_SET) < 0 || fd_read(fileno(file), ARCHIVE_MAX, archive) < 0))
        status = fail_errno(err, "cannot read a temporary file");
    fclose(file);
    return status;
}

int far_copy_script(struct buf *out, const char *system, struct error *err)
{
    AUTO(buf) struct buf archive = {0};
    AUTO(strmap) struct strmap values = {0};
    struct utsname host = {0};

    uname(&host);
    AUTO_FREE char *ours = xasprintf("%s %s", host.sysname, host.machine);
    if (!text_same(system, ours))
        return fail(err, "it is %s, and this program is for %s", system, ours);
    if (make_archive(&archive, err) < 0)
        return -1;
    AUTO_FREE char *folder = far_copy_folder();
    AUTO_FREE char *size = xasprintf("%zu", archive.length);
    strmap_set(&values, "FOLDER", folder);
    strmap_set(&values, "SIZE", size);
    template_render(out, "far-copy.sh", &values);
    buf_add(out, archive.data, archive.length);
    return 0;
}

int far_copy_advise(struct error *err)
{
    AUTO_FREE char *folder = far_copy_folder();
    AUTO_FREE char *problem = xstrdup(err->text);

    return fail_as(err, ERROR_SETUP,
                   "%s; take the portable tarball of %s there, and let a forced command, if the "
                   "key has one, name bin/slurm-ci in the folder that this makes: "
                   "mkdir -p ~/%s && tar -xzf %s-%s-linux-`uname -m`.tar.gz --strip-components=1 "
                   "-C ~/%s",
                   problem, PACKAGE_STRING, folder, PACKAGE_NAME, PACKAGE_VERSION, folder);
}

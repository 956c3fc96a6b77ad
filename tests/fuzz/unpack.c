/* Unpacks any bytes, and checks that the limits held and that nothing appeared beside the folder.
 * Input that is neither gzip nor zip is gzipped first, or no mutation would get past the CRC. */
#include "archive/unpack.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void write_input(int fd, const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] == 0x1f || data[0] == 'P') {
        require(fd_write(fd, data, size) == 0);
    } else {
        gzFile gzip = must(gzdopen(dup(fd), "wb0"));

        gzwrite(gzip, data, (unsigned)size);
        gzclose(gzip);
    }
    lseek(fd, 0, SEEK_SET);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct unpack_limits limits = {.bytes = 1 << 20, .entries = 50};
    char box[] = "unpack-XXXXXX";
    AUTO_FREE char *folder = path_join(must(mkdtemp(box)), "out");
    AUTO_CLOSE int input = memfd_create("input", 0);
    AUTO_CLOSE int outer = tree_open_folder(AT_FDCWD, box);
    AUTO(strv) struct strv names = {0};
    struct unpack_totals totals;
    struct error err = {0};

    write_input(input, data, size);
    require(dir_make(folder, 0700, NULL) == 0);
    require(unpack(input, folder, &limits, &totals, &err) == 0 || *err.text);
    require(totals.bytes <= limits.bytes && totals.files <= limits.entries);
    require(tree_names(outer, &names) == 0 && names.count == 1);
    require(dir_remove(box, NULL) == 0);
    return 0;
}

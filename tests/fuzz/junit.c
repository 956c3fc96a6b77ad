#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"
#include "checks/junit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void found(void *context, struct test_case *test)
{
    (void)context;
    if (!test->name || !*test->name)
        abort();
    free(shape_format(&test_case_shape, test, SHAPE_LINE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("junit", 0);
    struct error err = {0};

    if (fd < 0 || fd_write(fd, data, size) < 0)
        abort();
    if (junit_read(&(struct junit_reader){".", found}, fd, &err) < 0 && !*err.text)
        abort();
    return 0;
}

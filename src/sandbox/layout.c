#include "sandbox/layout.h"

#include <glob.h>
#include <pwd.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/dir.h"

enum {
    DEFAULT_NODES = 2,
    DEFAULT_GPUS = 4,
    /* A socket's path has 108 bytes, and those of Slurm's steps lie deep in the folder. */
    PARENT_MAX = 32
};

struct sockaddr_in loopback_address(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* The kernel gives nobody else a port that is bound, yet a daemon, which sets SO_REUSEADDR too, may
 * listen on it. So there is no moment at which another sandbox could take it. */
static int reserve_port(struct layout *layout, int *port, struct error *err)
{
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int on = 1;

    *VEC_PUSH(&layout->reserved) = fd;
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return fail_errno(err, "cannot get a port on the loopback interface");
    *port = ntohs(address.sin_port);
    return 0;
}

static int add_nodes(struct layout *layout, long count, bool has_gpus, struct error *err)
{
    for (long number = 1; number <= count; number++) {
        struct layout_node *node = VEC_PUSH(&layout->nodes);

        node->name = xasprintf("%s%ld", has_gpus ? "gpu" : "cpu", number);
        node->has_gpus = has_gpus;
        if (reserve_port(layout, &node->port, err) < 0)
            return -1;
    }
    return 0;
}

static int find_real_gpus(struct strv *gpus, long wanted, struct error *err)
{
    glob_t found = {0};

    glob("/dev/nvidia[0-9]*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && (long)i != wanted; i++)
        strv_push(gpus, found.gl_pathv[i]);
    globfree(&found);
    if (gpus->count == 0)
        return fail(err, "this machine has no NVIDIA GPU (there is no /dev/nvidia0 or the like); "
                         "leave out --real-gpus to get stand-ins");
    if ((long)gpus->count < wanted)
        return fail(err, "--gpus asks for %ld real GPUs, and this machine has %zu", wanted,
                    gpus->count);
    return 0;
}

static bool can_hold_sandbox(const char *parent)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789/._-";
    struct statvfs system;

    /* slurmd runs each batch script from its spool folder. */
    return parent && parent[0] == '/' && strlen(parent) <= PARENT_MAX &&
           !parent[strspn(parent, plain)] && statvfs(parent, &system) == 0 &&
           !(system.f_flag & ST_NOEXEC);
}

static int make_folder(struct layout *layout, struct error *err)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!can_hold_sandbox(parents[i]))
            continue;
        AUTO_FREE char *folder = path_join(parents[i], "slurm-ci-sandbox.XXXXXX");
        if (mkdtemp(folder)) {
            layout->folder = STEAL(folder);
            return 0;
        }
    }
    return fail(err,
                "found no place for the sandbox's files; set TMPDIR to a writable folder that "
                "allows programs and has a plain name of at most %d characters",
                PARENT_MAX);
}

int layout_make(struct layout *layout, const struct sandbox_options *options, struct error *err)
{
    long default_nodes = options->real_gpus ? 1 : DEFAULT_NODES;
    long nodes = options->nodes == UNKNOWN ? default_nodes : options->nodes;
    long gpus = options->gpus == UNKNOWN ? DEFAULT_GPUS : options->gpus;
    const struct passwd *user = getpwuid(getuid());

    layout->options = options;
    if (nodes < 1 || nodes > SANDBOX_NODES_MAX)
        return fail(err, "--nodes must be from 1 to %d", SANDBOX_NODES_MAX);
    if (gpus < 1 || gpus > SANDBOX_GPUS_MAX)
        return fail(err, "--gpus must be from 1 to %d", SANDBOX_GPUS_MAX);
    if (!user)
        return fail(err, "Slurm needs a user name, and user %ld has none in /etc/passwd",
                    (long)getuid());
    layout->user = xstrdup(user->pw_name);

    if (options->real_gpus && find_real_gpus(&layout->gpus, options->gpus, err) < 0)
        return -1;
    while (!options->real_gpus && (long)layout->gpus.count < gpus)
        strv_push(&layout->gpus, "/dev/null");

    if (reserve_port(layout, &layout->controller_port, err) < 0 ||
        reserve_port(layout, &layout->accounting_port, err) < 0 ||
        add_nodes(layout, LAYOUT_CPU_NODES, false, err) < 0 ||
        add_nodes(layout, nodes, true, err) < 0)
        return -1;
    return make_folder(layout, err);
}

char *layout_path(const struct layout *layout, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *path = path_vprintf(layout->folder, format, args);
    va_end(args);
    return path;
}

void layout_clear(struct layout *layout)
{
    VEC_EACH (node, &layout->nodes)
        free(node->name);
    VEC_EACH (fd, &layout->reserved)
        close_indirect(fd);
    free(layout->nodes.items);
    free(layout->reserved.items);
    strv_clear(&layout->gpus);
    free(layout->folder);
    free(layout->user);
    *layout = (struct layout){0};
}

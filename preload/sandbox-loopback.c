/* Preloaded into the sandbox's daemons. Slurm listens either on every address or on that of the
 * host's name, and on many machines neither is loopback. */
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr *address, socklen_t size)
{
    struct sockaddr_in local;

    if (size >= sizeof(local) && address->sa_family == AF_INET) {
        memcpy(&local, address, sizeof(local));
        local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return (int)syscall(SYS_bind, fd, &local, sizeof(local));
    }
    return (int)syscall(SYS_bind, fd, address, size);
}

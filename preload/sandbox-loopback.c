/* Preloaded into the sandbox's daemons. Slurm listens either on every address or on that of the
 * host's name, and on many machines neither is loopback. */
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr *address, socklen_t size)
{
    static const unsigned char mapped[16] = {[10] = 0xff, 0xff, 127, 0, 0, 1};
    union {
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } local;

    if (size >= sizeof(local.four) && address->sa_family == AF_INET) {
        memcpy(&local, address, sizeof(local.four));
        local.four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return (int)syscall(SYS_bind, fd, &local, sizeof(local.four));
    }
    if (size >= sizeof(local.six) && address->sa_family == AF_INET6) {
        memcpy(&local, address, sizeof(local.six));
        memcpy(&local.six.sin6_addr, mapped, sizeof(mapped));
        return (int)syscall(SYS_bind, fd, &local, sizeof(local.six));
    }
    return (int)syscall(SYS_bind, fd, address, size);
}

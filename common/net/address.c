#include "common/net/address.h"

#include <netdb.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/net/credentials.h"

#define SCHEME_SIZE (sizeof "ipc://" - 1)

static const char *host_of(const char *tcp_endpoint, struct arena *arena)
{
    const char *host = tcp_endpoint + SCHEME_SIZE;
    return arena_printf(arena, "%.*s", (int)(strrchr(tcp_endpoint, ':') - host), host);
}

bool address_of_endpoint(const char *endpoint, struct arena *arena, struct address *address,
                         struct error *err)
{
    address->push = endpoint;
    /* An abstract socket has no permissions, so anyone on the machine could join it. */
    if (strncmp(endpoint, "ipc://", SCHEME_SIZE) == 0 && !strchr("@", endpoint[SCHEME_SIZE])) {
        address->subscribe = arena_printf(arena, "%s.pub", endpoint);
        return true;
    }

    const char *colon = strrchr(endpoint, ':');
    if (endpoint_is_tcp(endpoint) && colon > endpoint + SCHEME_SIZE) {
        char *end;
        const unsigned long port = strtoul(colon + 1, &end, 10);
        address->subscribe =
            arena_printf(arena, "tcp://%s:%lu", host_of(endpoint, arena), port + 1);
        if (*end == '\0' && port > 0 && port < 65535)
            return true;
    }
    return error_set(err, "%s is not an endpoint: give tcp://HOST:PORT or ipc://PATH", endpoint);
}

static struct addrinfo *resolve(const char *host, struct error *err)
{
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *found = NULL;
    const int fault = getaddrinfo(host, "1", &hints, &found);
    if (fault != 0)
        error_format(err, 0, "cannot find host %s: %s", host, gai_strerror(fault));
    return found;
}

static const char *numeric_host(const struct sockaddr *address, socklen_t size, struct arena *arena)
{
    char *text = arena_new(arena, NI_MAXHOST, 1);
    getnameinfo(address, size, text, NI_MAXHOST, NULL, 0, NI_NUMERICHOST);
    return text;
}

const char *endpoint_for_binding(const char *endpoint, struct arena *arena)
{
    struct error ignored;
    struct addrinfo *found = endpoint_is_tcp(endpoint) && endpoint[SCHEME_SIZE] != '*'
                                 ? resolve(host_of(endpoint, arena), &ignored)
                                 : NULL;
    if (!found)
        return endpoint; /* perhaps an interface's name; binding will tell */
    const char *host = numeric_host(found->ai_addr, found->ai_addrlen, arena);
    freeaddrinfo(found);
    return arena_printf(arena, "tcp://%s%s", host, strrchr(endpoint, ':'));
}

const char *own_address_towards(const char *endpoint, struct arena *arena, struct error *err)
{
    struct addrinfo *peer = resolve(host_of(endpoint, arena), err);
    if (!peer)
        return NULL;

    /* Connecting a datagram socket picks a route and sends nothing. */
    struct sockaddr own;
    socklen_t size = sizeof own;
    const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool routed =
        (connect(fd, peer->ai_addr, peer->ai_addrlen) == 0 && getsockname(fd, &own, &size) == 0) ||
        error_from_errno(err, "cannot reach %s", endpoint);
    close(fd);
    freeaddrinfo(peer);
    return routed ? numeric_host(&own, size, arena) : NULL;
}

/* A process that is killed leaves its socket's file, which would keep every later job out. */
static void remove_if_abandoned(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 &&
        errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(fd);
}

static int listen_at(const char *endpoint, struct error *err)
{
    const char *path = endpoint + SCHEME_SIZE;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        error_format(err, ENAMETOOLONG, "cannot listen on %s", endpoint);
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));
    remove_if_abandoned(&address);

    /* Connecting takes write permission, which only the owner is to have. */
    const mode_t mask = umask(077);
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool listening = fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                           listen(fd, SOMAXCONN) == 0;
    umask(mask);
    if (listening)
        return fd;
    error_format(err, errno, "cannot listen on %s", endpoint);
    close(fd);
    return -1;
}

bool listeners_open(const struct address *ipc, struct listeners *listeners, struct error *err)
{
    listeners->push = listen_at(ipc->push, err);
    if (listeners->push < 0)
        return false;
    listeners->subscribe = listen_at(ipc->subscribe, err);
    if (listeners->subscribe >= 0)
        return true;
    close(listeners->push);
    unlink(ipc->push + SCHEME_SIZE);
    return false;
}

void listeners_remove(const struct address *ipc)
{
    unlink(ipc->push + SCHEME_SIZE);
    unlink(ipc->subscribe + SCHEME_SIZE);
}

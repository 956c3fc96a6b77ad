#include "remote/tunnel.h"

#include <fcntl.h>
#include <unistd.h>

#include "unit.h"

enum {
    MIB = 1024 * 1024
};

/* Whether the near side goes on after that frame. */
static bool takes(const char *stream, size_t length)
{
    AUTO_FREE char *bytes = xcalloc(length + 1, 1);
    AUTO(link) struct link link = {0};
    AUTO(tunnel) struct tunnel tunnel = {0};
    struct frame other;

    tunnel_open(&tunnel, &link, (int[]){-1, -1, -1}, true);
    link_put(&link, FRAME_STREAM, stream, bytes, length);
    buf_add(&link.inbox, link.outbox.data, link.outbox.length);
    assert_false(tunnel_next(&tunnel, &other));
    return !link.ended;
}

TEST(a_tunnel_ends_on_a_wrong_stream_or_on_more_than_it_has_room_for)
{
    assert_true(takes("1", 1000));
    assert_true(takes("2", 0));
    assert_false(takes("0", 1));
    assert_false(takes("3", 1));
    assert_false(takes("", 0));
    assert_false(takes("1", MIB));
}

TEST(a_tunnel_stops_reading_while_nothing_is_confirmed)
{
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    AUTO(link) struct link link = {.in = -1, .out = nowhere};
    AUTO(tunnel) struct tunnel tunnel = {0};

    tunnel_open(&tunnel, &link, (int[]){open("/dev/zero", O_RDONLY | O_CLOEXEC), -1, -1}, true);
    for (int i = 0; i < 100; i++)
        assert_true(tunnel_move(&tunnel, 0));
    assert_in_range(tunnel.unconfirmed, 1, MIB / 2);
}

UNIT_TESTS(tunnel,
           cmocka_unit_test(a_tunnel_ends_on_a_wrong_stream_or_on_more_than_it_has_room_for),
           cmocka_unit_test(a_tunnel_stops_reading_while_nothing_is_confirmed))

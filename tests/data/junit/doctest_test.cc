#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

TEST_CASE("adds") { CHECK(1 + 1 == 2); }
TEST_CASE("warns") { WARN(1 == 2); }
TEST_CASE("gpu" * doctest::skip()) { CHECK(1 == 2); }
TEST_CASE("twin") { CHECK(1 == 2); }
TEST_CASE("twin") { CHECK(1 == 1); }

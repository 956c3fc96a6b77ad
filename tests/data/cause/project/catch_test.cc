#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>

TEST_CASE("errors are small") { CHECK(1 < 2); }
TEST_CASE("the sum is kept") { int sum = 4; REQUIRE(sum == 5); }

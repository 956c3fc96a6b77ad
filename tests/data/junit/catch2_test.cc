#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif

TEST_CASE("adds") { CHECK(1 + 1 == 2); }
TEST_CASE("known", "[!mayfail]") { CHECK(1 == 2); }
TEST_CASE("throws", "[!shouldfail]") { throw 1; }
TEST_CASE("scales") { CHECK(2 * 3 == 5); }
#ifdef SKIP
TEST_CASE("gpu") { SKIP("no GPU"); }
#endif

#include <gtest/gtest.h>

TEST(Errors, AreReported) { puts("solver.cc:3: error: this one is expected"); }
TEST(Buffer, Reads) { EXPECT_EQ(2 + 2, 5); }
TEST(Buffer, Opens) { throw std::runtime_error("no file data/spheres.nvdb"); }
TEST(Buffer, Crashes) { *(volatile int *)nullptr = 1; }
TEST(Buffer, Writes) {}

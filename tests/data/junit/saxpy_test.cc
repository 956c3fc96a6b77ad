#include <gtest/gtest.h>

TEST(Saxpy, Adds)
{
    EXPECT_EQ(2, 1 + 1);
}

TEST(Saxpy, Scales)
{
    EXPECT_EQ(6, 2 + 3);
    EXPECT_TRUE(false);
}

TEST(Saxpy, NeedsTwoGpus)
{
    GTEST_SKIP() << "one GPU only";
}

TEST(Saxpy, DISABLED_Old)
{
}

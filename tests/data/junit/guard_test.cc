#include <cstdlib>
#include <gtest/gtest.h>

struct NeedsGpu : testing::Environment {
    void SetUp() override
    {
        if (std::getenv("NO_GPU"))
            GTEST_SKIP() << "no GPU";
    }
};
static auto *guard = testing::AddGlobalTestEnvironment(new NeedsGpu);

TEST(Gpu, Copies) {}

// The first test changes a global table that the second one reads. Each passes in its own fork.
#include <gtest/gtest.h>

#include <map>
#include <string>

std::map<std::string, std::string> op_layouts = {{"conv2d", "NCHW"}};

TEST(alter_layout, prefers_channels_last)
{
    op_layouts["conv2d"] = "NHWC";
    EXPECT_EQ(op_layouts.at("conv2d"), "NHWC");
}

TEST(legalize, assumes_the_default_layout)
{
    EXPECT_EQ(op_layouts.at("conv2d"), "NCHW");
}

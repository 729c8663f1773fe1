#include "formats/bytes/temporary_name.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <optional>

#include "twinfold/io/output.hpp"

namespace {

TEST(TemporaryName, TakesItsFileAlongOrLosesItToASignalHandler) {
  for (const bool by_handler : {false, true}) {
    std::optional<twinfold::detail::temporary_name> name(std::in_place, testing::TempDir());
    const std::string path = name->path();
    std::ofstream(path) << "half a table";
    ASSERT_TRUE(std::filesystem::exists(path));
    by_handler ? twinfold::remove_unfinished_outputs() : name.reset();
    EXPECT_FALSE(std::filesystem::exists(path));
  }
}

}  // namespace

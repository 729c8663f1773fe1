#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "fuzz/target.hpp"

namespace {

void replay(fuzz::check target, const char* name) {
  const auto folder = std::filesystem::path(__FILE__).parent_path() / "corpus" / name;
  if (!exists(folder)) GTEST_SKIP() << "the sources are not here";
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::ostringstream input;
    input << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    // Under its own settings first, and then under a spread of others.
    std::string bytes = input.str();
    for (int round = 0; round < 40; ++round, bytes[0] = static_cast<char>(bytes[0] + 37),
             bytes[1] = static_cast<char>(bytes[1] + 101))
      EXPECT_EQ(fuzz::run(target, bytes), "") << entry.path() << ", round " << round;
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

TEST(FuzzCorpus, OfRows) { replay(fuzz::check_rows, "rows"); }
TEST(FuzzCorpus, OfNumbers) { replay(fuzz::check_numbers, "numbers"); }
TEST(FuzzCorpus, OfDialects) { replay(fuzz::check_dialect, "dialect"); }
TEST(FuzzCorpus, OfModels) { replay(fuzz::check_model, "model"); }
TEST(FuzzCorpus, OfParquet) { replay(fuzz::check_parquet, "parquet"); }
TEST(FuzzCorpus, OfJson) { replay(fuzz::check_json, "json"); }
TEST(FuzzCorpus, OfExpressions) { replay(fuzz::check_expression, "expression"); }

}  // namespace

// The manual's C++, but for that of the primitives and of examples/. It runs in a folder of its
// own.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "../examples/inverted_index.hpp"
#include "twinfold/twinfold.hpp"

namespace {

class Manual : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
  }
  void TearDown() override {
    std::filesystem::current_path(before_);
    std::filesystem::remove_all(folder_);
  }

 private:
  std::string folder_ = testing::TempDir() + "manual-XXXXXX";
  std::filesystem::path before_ = std::filesystem::current_path();
};

TEST_F(Manual, AJob) {
  std::ofstream("book.txt") << "to be or not to be";
  testing::internal::CaptureStdout();

  const twinfold::context ctx({.device = twinfold::device::automatic, .threads = 8});
  for (const auto [word, places] :
       twinfold::run(inverted_index{}, twinfold::words("book.txt"), ctx))
    std::cout << word << ' ' << places.size() << '\n';

  EXPECT_EQ(testing::internal::GetCapturedStdout(), "be 2\nnot 1\nor 1\nto 2\n");
}

TEST_F(Manual, Trees) {
  const std::size_t rows = 4;
  const std::size_t width = 1;
  const std::vector<float> cells = {1, 2, 3, 4};
  const std::vector<float> targets = {10, 10, 30, 30};
  std::vector<float> results(rows);

  namespace trees = twinfold::trees;

  const twinfold::matrix_view<const float> features{cells.data(), rows, width};  // NaN is missing.
  const trees::model model =
      trees::train({.training = {features, targets}}, {.max_depth = 8}).model;
  trees::predict(twinfold::on_cpu(), model, features, results);
  model.save(twinfold::output("model.json"));

  EXPECT_THAT(results, testing::Pointwise(testing::FloatNear(0.1F), targets));
  EXPECT_TRUE(std::filesystem::exists("model.json"));
}

TEST_F(Manual, APlan) {
  std::size_t forwards = 0;
  const auto use = [&](twinfold::op_kind kind, auto... /*rest*/) {
    forwards += kind == twinfold::op_kind::forward ? 1 : 0;
  };

  const twinfold::pipeline_plan best =
      twinfold::plan({.ranks = 8, .microbatches = 24, .forward = {1.5}, .schedule = "zb-v"});
  for (const twinfold::plan_op& op : best.ops(0)) use(op.kind, op.stage, op.microbatch, op.start);
  best.write(twinfold::output("plan.svg"), twinfold::plan_format::svg);

  EXPECT_EQ(forwards, 2 * 24);
  EXPECT_TRUE(std::filesystem::exists("plan.svg"));
}

}  // namespace

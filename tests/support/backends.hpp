#pragma once
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "twinfold/twinfold.hpp"

namespace test {

/// Runs a test on the CPU, the GPU and both. Without a GPU the last two are skipped, or fail where
/// TWINFOLD_REQUIRE_GPU is 1.
class on_each_backend : public testing::TestWithParam<twinfold::device> {
 protected:
  void SetUp() override;

  /// With `both`, the devices take turns, since the CPU would finish a small input alone.
  static twinfold::context make_context(std::size_t chunk_size = 0, unsigned threads = 3);

  /// Checks that the devices which should have mapped records did, and no other.
  static void expect_work_on_own_devices(const twinfold::statistics& stats);
};

/// Why no GPU can be used, or nothing.
const std::string& why_no_gpu();

std::string backend_name(const testing::TestParamInfo<twinfold::device>& info);

/// Calls `check` once for each vector instruction set that is built in and that this machine has.
void for_each_instruction_set(const std::function<void()>& check);

/// `text` must outlive it.
inline auto lines_of(std::string_view text) {
  return twinfold::lines(twinfold::source::memory(text));
}

/// The message of the Error that `action` throws.
template <class Error = twinfold::input_error>
std::string message_of(auto&& action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "nothing was thrown";
}

}  // namespace test

#define TEST_ON_EACH_BACKEND(suite)                                                          \
  INSTANTIATE_TEST_SUITE_P(                                                                  \
      On, suite,                                                                             \
      testing::Values(twinfold::device::cpu, twinfold::device::gpu, twinfold::device::both), \
      test::backend_name)

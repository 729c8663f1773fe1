#include "support/backends.hpp"

#include <hwy/targets.h>

#include <cstdlib>

namespace test {

using twinfold::device;

const std::string& why_no_gpu() {
  static const std::string why = [] {
    const twinfold::device_list found = twinfold::find_devices();
    return found.gpus.empty() ? found.why_no_gpu : found.gpus[0].problem;
  }();
  return why;
}

void on_each_backend::SetUp() {
  if (GetParam() == device::cpu || why_no_gpu().empty()) return;
  const char* required = std::getenv("TWINFOLD_REQUIRE_GPU");
  if (required != nullptr && std::string(required) == "1") FAIL() << why_no_gpu();
  GTEST_SKIP() << why_no_gpu();
}

twinfold::context on_each_backend::make_context(std::size_t chunk_size, unsigned threads) {
  twinfold::context_options options{
      .device = GetParam(), .threads = threads, .chunk_size = chunk_size};
  if (GetParam() == device::both) options.gpu_share = 0.5;
  return twinfold::context(options);
}

void on_each_backend::expect_work_on_own_devices(const twinfold::statistics& stats) {
  EXPECT_EQ(stats.of("map", device::cpu).records > 0, GetParam() != device::gpu);
  EXPECT_EQ(stats.of("map", device::gpu).records > 0, GetParam() != device::cpu);
}

std::string backend_name(const testing::TestParamInfo<device>& info) {
  return info.param == device::cpu ? "cpu" : info.param == device::gpu ? "gpu" : "both";
}

void for_each_instruction_set(const std::function<void()>& check) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace test

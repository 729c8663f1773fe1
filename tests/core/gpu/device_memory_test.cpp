#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "core/context_state.hpp"
#include "core/gpu/runtime.hpp"
#include "support/backends.hpp"

namespace {

namespace gpu = twinfold::gpu;
using twinfold::detail::context_state;

constexpr std::size_t limit = 1 << 20;

TEST(DeviceBudget, AllowsItsLimitAndNoByteMore) {
  const auto budget = std::make_shared<gpu::device_budget>(limit);
  gpu::use_budget(budget);
  const gpu::device_claim most(limit - 1);
  EXPECT_THROW(gpu::device_claim(2), gpu::out_of_memory);
  const gpu::device_claim last(1);
  EXPECT_EQ(budget->room(), 0);
}

TEST(DeviceBudget, GetsItsBytesBackFromAnyThread) {
  const auto budget = std::make_shared<gpu::device_budget>(limit);
  gpu::use_budget(budget);
  gpu::device_claim claim(100);
  claim = gpu::device_claim(30);
  EXPECT_EQ(budget->room(), limit - 30);
  std::thread([taken = std::move(claim)] {}).join();
  EXPECT_EQ(budget->room(), limit);
}

TEST(DeviceBudget, BindsOnlyTheThreadThatUsesIt) {
  const auto budget = std::make_shared<gpu::device_budget>(limit);
  gpu::use_budget(budget);
  std::thread([] { EXPECT_NO_THROW(gpu::device_claim(2 * limit)); }).join();
  EXPECT_THROW(gpu::device_claim(2 * limit), gpu::out_of_memory);
  gpu::leave_session();
  EXPECT_NO_THROW(gpu::device_claim(2 * limit));
}

/// Keeps a stream busy until this is destroyed. It gives up in the end, so that a call which waits
/// for the stream fails its test and does not hang it.
class stream_blocker {
 public:
  explicit stream_blocker(cudaStream_t blocked) : stream_(blocked) {
    const auto wait = [](void* future) {
      static_cast<std::future<void>*>(future)->wait_for(std::chrono::seconds(20));
    };
    gpu::check(cudaLaunchHostFunc(stream_, wait, &ended_), "block a stream");
  }
  ~stream_blocker() {
    end_.set_value();
    cudaStreamSynchronize(stream_);
  }

  bool still_blocks() const { return cudaStreamQuery(stream_) == cudaErrorNotReady; }

 private:
  cudaStream_t stream_;
  std::promise<void> end_;
  std::future<void> ended_ = end_.get_future();
};

using DeviceMemory = test::on_each_backend;

TEST_P(DeviceMemory, IsAllocatedAndFreedWithNoWait) {
  const twinfold::context ctx;
  context_state::of(ctx).gpu();
  const gpu::stream stream = gpu::make_stream();
  gpu::device_array<char> result(stream.get());
  result.reserve_exactly(1000);
  std::shared_ptr<char> shared = std::move(result).share();

  const stream_blocker blocker(stream.get());
  gpu::device_array<char> array(stream.get());
  array.reserve(1000);
  array.reserve(2000);
  array.reset();
  shared.reset();
  EXPECT_TRUE(blocker.still_blocks());
}

TEST_P(DeviceMemory, OutlivesItsStreamWhenShared) {
  const twinfold::context ctx({.gpu_memory = limit});
  context_state::of(ctx).gpu();
  std::vector<int> written(1000);
  std::iota(written.begin(), written.end(), 7);
  std::shared_ptr<int> shared;
  {
    const gpu::stream stream = gpu::make_stream();
    gpu::device_array<int> array(stream.get());
    array.assign(written, stream.get());
    shared = std::move(array).share();
  }
  std::vector<int> read(written.size());
  gpu::download(read.data(), shared.get(), read.size() * sizeof(int), cudaStreamPerThread);
  EXPECT_EQ(read, written);
  EXPECT_LT(gpu::free_memory(), limit);
  shared.reset();
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(gpu::free_memory(), limit);
}

TEST_P(DeviceMemory, CountsOnlyAgainstItsOwnContext) {
  const twinfold::context small({.gpu_memory = limit});
  const twinfold::context large({.gpu_memory = 8 * limit});
  gpu::device_array<char> in_small(cudaStreamPerThread);
  gpu::device_array<char> in_large(cudaStreamPerThread);

  context_state::of(small).gpu();
  context_state::of(large).gpu();
  in_large.reserve_exactly(5 * limit);
  EXPECT_EQ(gpu::free_memory(), 3 * limit);

  context_state::of(small).gpu();
  EXPECT_THROW(in_small.reserve_exactly(limit + 1), gpu::out_of_memory);
  in_small.reserve_exactly(limit);
  in_large.reset();
  EXPECT_EQ(gpu::free_memory(), 0);

  context_state::of(large).gpu();
  EXPECT_EQ(gpu::free_memory(), 8 * limit);
}

INSTANTIATE_TEST_SUITE_P(On, DeviceMemory, testing::Values(twinfold::device::gpu),
                         test::backend_name);

}  // namespace

#include "core/threads.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <future>
#include <latch>
#include <thread>

namespace {

using twinfold::detail::thread_pool;

// Holding all of oneTBB's workers in one pool has the effect of other programs on the cores: none
// comes to tidy up after the short pools.
TEST(ThreadPool, LeavesNothingBehindWhileAllWorkersAreBusy) {
  const unsigned size = std::thread::hardware_concurrency() + 1;
  std::latch all_are_busy(size + 1);
  std::latch may_end(1);
  [[maybe_unused]] const auto holding = std::async(std::launch::async, [&] {
    thread_pool(size).for_each(size, [&](std::size_t /*task*/) {
      all_are_busy.count_down();
      may_end.wait();
    });
  });
  all_are_busy.arrive_and_wait();

  std::atomic<std::size_t> tasks_run = 0;
  const auto heap_after = [&](int pools) {
    for (int i = 0; i < pools; ++i)
      thread_pool(2).for_each(2, [&](std::size_t /*task*/) { ++tasks_run; });
    return mallinfo2().uordblks;
  };
  const std::size_t before = heap_after(10);
  const std::size_t after = heap_after(1000);
  may_end.count_down();
  EXPECT_EQ(tasks_run, 2020);
  EXPECT_LT(after, before + 100'000);
}

}  // namespace

// An allocation may fail anywhere on one rank, and none of the others may then wait for it. This
// replaces `operator new`, and so is a program of its own.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "cluster/thread_ranks.hpp"
#include "twinfold/jobs/group.hpp"
#include "twinfold/trees/train.hpp"

namespace {

/// This thread's allocations before the one that fails; negative for none.
thread_local long allocations_left = -1;

/// Starts the countdown at the first collective, and keeps the test's own ranks out of it.
class failing_ranks final : public twinfold::communicator {
 public:
  failing_ranks(communicator& inner, long allocations) : inner_(inner), first_count_(allocations) {}

  std::size_t rank() const override { return inner_.rank(); }
  std::size_t size() const override { return inner_.size(); }
  std::size_t rank_on_node() const override { return inner_.rank_on_node(); }
  std::size_t size_on_node() const override { return inner_.size_on_node(); }
  void reduce(std::span<std::int64_t> values, operation how) override {
    uncounted([&] { inner_.reduce(values, how); });
  }
  void exchange(std::span<const std::span<const std::byte>> to,
                std::span<const std::span<std::byte>> from) override {
    uncounted([&] { inner_.exchange(to, from); });
  }

 private:
  void uncounted(auto&& call) {
    const long left =
        std::max(std::exchange(allocations_left, -1), std::exchange(first_count_, -1));
    call();
    allocations_left = left;
  }

  communicator& inner_;
  long first_count_;
};

/// Fails rank 1's allocations one by one, with some left out. A rank that waits in vain hangs this.
void expect_ranks_to_fail_together(const std::function<void(twinfold::communicator&)>& call) {
  int failed_runs = 0;
  for (long allocations = 0;; allocations += 1 + allocations / 40) {
    std::atomic<int> failures = 0;
    std::atomic<bool> was_reached = false;
    test::on_ranks(2, [&](twinfold::communicator& inner) {
      failing_ranks ranks(inner, inner.rank() == 1 ? allocations : -1);
      try {
        call(ranks);
      } catch (const std::exception&) {
        ++failures;
      }
      if (std::exchange(allocations_left, -1) < 0 && inner.rank() == 1) was_reached = true;
    });
    ASSERT_NE(failures, 1) << "at allocation " << allocations;
    failed_runs += failures / 2;
    if (!was_reached) break;
  }
  EXPECT_GT(failed_runs, 20);
}

twinfold::source table() { return twinfold::source::memory("k,v\n1,1\n2,5\n1,2\n3,4\n2,3\n"); }

TEST(FailedAllocation, FailsAllRanksOfGroup) {
  const twinfold::group_options options{.by = {"k"},
                                        .aggregates = {{twinfold::aggregate_kind::median, "v"}}};
  expect_ranks_to_fail_together([&](twinfold::communicator& ranks) {
    const twinfold::context ctx(
        {.device = twinfold::device::cpu, .threads = 1, .memory = 64 << 20, .ranks = &ranks});
    twinfold::group({table()}, options, ctx).to_string();
  });
}

TEST(FailedAllocation, FailsAllRanksOfTraining) {
  expect_ranks_to_fail_together([](twinfold::communicator& ranks) {
    twinfold::trees::training_tables data;
    data.training = {table()};
    data.target = "v";
    twinfold::trees::train_options options;
    options.rounds = 2;
    options.ranks = &ranks;
    twinfold::trees::train(data, options,
                           twinfold::context({.device = twinfold::device::cpu, .threads = 1}));
  });
}

}  // namespace

void* operator new(std::size_t size) {
  const bool fails = allocations_left >= 0 && allocations_left-- == 0;
  if (void* memory = fails ? nullptr : std::malloc(size + (size == 0 ? 1 : 0))) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size + 1);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

#include "trees/data/chunks.hpp"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <mutex>

#include "cluster/collectives.hpp"
#include "core/context_state.hpp"
#include "formats/csv/chunk_queue.hpp"

namespace twinfold::trees {
namespace {

using namespace detail;

constexpr std::int64_t no_failure = std::numeric_limits<std::int64_t>::max() - 1;

class chunk_walk {
 public:
  chunk_walk(const table_input& table, const context& ctx, communicator& ranks,
             const chunk_steps& steps)
      : ctx_(context_state::of(ctx)),
        rank_(static_cast<std::int64_t>(ranks.rank())),
        ranks_(static_cast<std::int64_t>(ranks.size())),
        steps_(steps),
        queue_(plan_of(table)),
        chunk_size_(ctx.options().chunk_size) {
    // Small inputs are cut finer, so that every rank gets some.
    if (chunk_size_ == 0)
      chunk_size_ = std::clamp<std::size_t>(
          queue_.size().decompressed().value_or(~0U) / (ranks_ == 1 ? 1 : 8 * ranks_), 4096,
          steps.usual_size);
  }

  void run(statistics& stats) {
    ctx_.threads().for_each(ctx_.threads().size(),
                            [this](std::size_t worker_index) { work(worker_index); });
    queue_.conclude(stats);
    stats.bare_rows += bare_rows_;
  }

  std::int64_t first_failure() const { return first_failure_; }

 private:
  void work(std::size_t worker_index) {
    std::vector<uint128> space(divide_up(queue_.space_for(chunk_size_), sizeof(uint128)));
    std::string overflow;
    cpu::scanner scanner;
    for (;;) {
      // One taker at a time gets the chunks in order, and so the same numbers on every rank.
      std::unique_lock taking(take_mutex_);
      const std::optional<chunk> part = queue_.take(
          {reinterpret_cast<char*>(space.data()), queue_.space_for(chunk_size_)}, overflow);
      if (!part) break;
      if (part->text.empty()) continue;
      const std::int64_t number = taken_++;
      taking.unlock();
      if (number % ranks_ == rank_) serve({*part, scanner, worker_index}, number);
      ctx_.report({"reading", queue_.bytes_claimed(), queue_.size().stored});
    }
    bare_rows_ += scanner.bare_rows();
  }

  void serve(const chunk_task& task, std::int64_t number) {
    try {
      steps_.work(task);
      if (!steps_.in_order) return;
      std::unique_lock lock(order_mutex_);
      turn_passed_.wait(lock, [&] { return finished_ == number || first_failure_ < number; });
      if (finished_ != number) return;
      steps_.in_order(task.worker_index);
      ++finished_;
    } catch (const std::exception&) {
      const chunk_origin& origin = task.part.origin;
      queue_.failure().offer(origin.order, std::current_exception(), origin.source);
      const std::lock_guard lock(order_mutex_);
      first_failure_ = std::min(first_failure_, number);
    }
    turn_passed_.notify_all();
  }

  context_state& ctx_;
  std::int64_t rank_;
  std::int64_t ranks_;
  const chunk_steps& steps_;
  chunk_queue queue_;
  std::size_t chunk_size_;
  std::atomic<std::uint64_t> bare_rows_ = 0;

  std::mutex take_mutex_;
  std::int64_t taken_ = 0;

  std::mutex order_mutex_;
  std::condition_variable turn_passed_;
  std::int64_t finished_ = 0;
  std::int64_t first_failure_ = no_failure;
};

}  // namespace

void for_each_chunk(const table_input& table, const context& ctx, communicator& ranks,
                    const chunk_steps& steps, statistics& stats) {
  std::optional<chunk_walk> walk;
  std::exception_ptr failure;
  try {
    walk.emplace(table, ctx, ranks, steps).run(stats);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  throw_first_failure(ranks, failure, walk ? walk->first_failure() : 0);
}

}  // namespace twinfold::trees

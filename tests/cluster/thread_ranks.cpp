#include "cluster/thread_ranks.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

namespace test {
namespace {

using messages = std::span<const std::span<const std::byte>>;

struct meeting {
  explicit meeting(std::size_t count) : sent(count) {}

  void wait_for_all() {
    std::unique_lock lock(mutex);
    const std::size_t goal = (arrivals / sent.size() + 1) * sent.size();
    if (++arrivals == goal) all_here.notify_all();
    all_here.wait(lock, [&] { return arrivals >= goal; });
  }

  std::vector<messages> sent;
  std::mutex mutex;
  std::condition_variable all_here;
  std::size_t arrivals = 0;
};

class thread_rank final : public twinfold::communicator {
 public:
  thread_rank(meeting& shared, std::size_t rank) : shared_(shared), rank_(rank) {}

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return shared_.sent.size(); }
  std::size_t rank_on_node() const override { return rank(); }
  std::size_t size_on_node() const override { return size(); }

  void reduce(std::span<std::int64_t> values, operation how) override {
    std::vector<std::int64_t> all(values.size() * size());
    std::vector<std::span<std::byte>> from(size());
    for (std::size_t rank = 0; rank < size(); ++rank)
      from[rank] = as_writable_bytes(std::span(all).subspan(rank * values.size(), values.size()));
    exchange(std::vector(size(), as_bytes(values)), from);
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::int64_t& value = values[i % values.size()];
      value = i < values.size()       ? all[i]
              : how == operation::sum ? value + all[i]
              : how == operation::min ? std::min(value, all[i])
                                      : std::max(value, all[i]);
    }
  }

  void exchange(messages to, std::span<const std::span<std::byte>> from) override {
    shared_.sent[rank_] = to;
    shared_.wait_for_all();
    for (std::size_t rank = 0; rank < size(); ++rank) {
      const std::span<const std::byte> message = shared_.sent[rank][rank_];
      if (message.size() != from[rank].size()) std::abort();  // The ranks are out of step.
      std::copy(message.data(), message.data() + message.size(), from[rank].data());
    }
    shared_.wait_for_all();
  }

 private:
  meeting& shared_;
  std::size_t rank_;
};

}  // namespace

void on_ranks(std::size_t count, const std::function<void(twinfold::communicator&)>& body) {
  meeting shared(count);
  std::vector<std::jthread> threads(count);
  for (std::size_t rank = 0; rank < count; ++rank)
    threads[rank] = std::jthread([&, rank] {
      thread_rank own(shared, rank);
      body(own);
    });
}

}  // namespace test

// Runs a job past its memory, on several ranks, or both.
#pragma once
#include <ostream>
#include <vector>

#include "cluster/thread_ranks.hpp"
#include "support/backends.hpp"

namespace test {

struct spread {
  std::size_t ranks = 1;
  std::size_t memory = 0;
  std::size_t gpu_memory = 0;

  friend std::ostream& operator<<(std::ostream& out, const spread& how) {
    return out << how.ranks << " ranks, memory " << how.memory << ", GPU memory " << how.gpu_memory;
  }
};

/// What `work(context)` returns on each rank.
auto on_each_rank(spread how, twinfold::context_options options, auto&& work) {
  options.memory = how.memory;
  options.gpu_memory = how.gpu_memory;
  std::vector<decltype(work(twinfold::context()))> found(how.ranks);
  on_ranks(how.ranks, [&](twinfold::communicator& ranks) {
    twinfold::context_options own = options;
    own.ranks = &ranks;
    try {
      found[ranks.rank()] = work(twinfold::context(own));
    } catch (const twinfold::error& failure) {
      ADD_FAILURE() << how << ": " << failure.what();
    }
  });
  return found;
}

/// The same for lists, end to end.
auto joined_over_ranks(spread how, const twinfold::context_options& options, auto&& work) {
  auto lists = on_each_rank(how, options, work);
  for (std::size_t rank = 1; rank < lists.size(); ++rank)
    lists[0].insert(lists[0].end(), lists[rank].begin(), lists[rank].end());
  return std::move(lists[0]);
}

/// The message of the Error that `work(context)` must throw on all ranks alike.
template <class Error = twinfold::input_error>
std::string message_of_all(spread how, const twinfold::context_options& options, auto&& work) {
  const std::vector<std::string> messages = on_each_rank(
      how, options, [&](const auto& ctx) { return message_of<Error>([&] { work(ctx); }); });
  for (const std::string& each : messages) EXPECT_EQ(each, messages[0]);
  return messages[0];
}

}  // namespace test

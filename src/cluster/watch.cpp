#include "cluster/watch.hpp"

#include <array>
#include <chrono>
#include <cstdint>
#include <future>
#include <optional>

#include "core/clock.hpp"
#include "core/threads.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::chrono::milliseconds time_between_rounds{100};
constexpr double seconds_to_find_sooner = 2;

enum class state : char { working, done, has_bad_input, has_failed };
constexpr std::size_t state_count = 4;

/// One heartbeat. Gives the lowest rank that is in each state, or the number of ranks for none.
std::array<std::int64_t, state_count> lowest_ranks(communicator& ranks, state mine) {
  std::array<std::int64_t, state_count> lowest{};
  lowest.fill(static_cast<std::int64_t>(ranks.size()));
  lowest[static_cast<std::size_t>(mine)] = static_cast<std::int64_t>(ranks.rank());
  ranks.reduce(lowest, communicator::operation::min);
  return lowest;
}

}  // namespace

std::exception_ptr watch_work(communicator& ranks, const std::function<void()>& work,
                              const std::function<void()>& stop) {
  std::exception_ptr failure;
  std::future<state> outcome = std::async(beside_or_in_turn, [&] {
    try {
      work();
      return state::done;
    } catch (const stopped_by_other_rank&) {
      return state::done;
    } catch (const input_error&) {
      failure = std::current_exception();
      return state::has_bad_input;
    } catch (...) {
      failure = std::current_exception();
      return state::has_failed;
    }
  });

  state mine = state::working;
  std::optional<stopwatch> since_bad_input;
  for (;;) {
    if (outcome.valid() && outcome.wait_for(time_between_rounds) != std::future_status::timeout)
      mine = outcome.get();
    std::array<std::int64_t, state_count> lowest{};
    try {
      lowest = lowest_ranks(ranks, mine);
    } catch (...) {
      stop();  // Another rank has failed before it came here.
      throw;
    }
    const auto first_with = [&](state wanted) {
      return static_cast<std::size_t>(lowest[static_cast<std::size_t>(wanted)]);
    };
    if (first_with(state::working) == ranks.size()) return failure;
    if (!since_bad_input && first_with(state::has_bad_input) < ranks.size())
      since_bad_input.emplace();
    if (first_with(state::has_failed) < ranks.size() ||
        first_with(state::has_bad_input) < ranks.rank() ||
        (since_bad_input && since_bad_input->seconds() > seconds_to_find_sooner))
      stop();
  }
}

}  // namespace twinfold::detail

#include "cluster/watch.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <vector>

#include "core/clock.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::chrono::milliseconds time_between_rounds{100};
constexpr double seconds_to_find_sooner = 2;

enum class state : char { working, done, has_bad_input, has_failed };

std::vector<state> gather_states(communicator& ranks, const state& mine) {
  std::vector<state> all(ranks.size());
  std::vector<std::span<std::byte>> from;
  from.reserve(all.size());
  for (state& each : all) from.push_back(as_writable_bytes(std::span(&each, 1)));
  const std::span<const std::byte> to = as_bytes(std::span(&mine, 1));
  ranks.exchange(std::vector(all.size(), to), from);
  return all;
}

}  // namespace

std::exception_ptr watch_work(communicator& ranks, const std::function<void()>& work,
                              const std::function<void()>& stop) {
  std::exception_ptr failure;
  std::future<state> outcome = std::async(std::launch::async, [&] {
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
    if (outcome.valid() && outcome.wait_for(time_between_rounds) == std::future_status::ready)
      mine = outcome.get();
    const std::vector<state> all = gather_states(ranks, mine);
    const auto first_with = [&](state wanted) {
      return static_cast<std::size_t>(std::ranges::find(all, wanted) - all.begin());
    };
    if (first_with(state::working) == all.size()) return failure;
    if (!since_bad_input && first_with(state::has_bad_input) < all.size())
      since_bad_input.emplace();
    if (first_with(state::has_failed) < all.size() ||
        first_with(state::has_bad_input) < ranks.rank() ||
        (since_bad_input && since_bad_input->seconds() > seconds_to_find_sooner))
      stop();
  }
}

}  // namespace twinfold::detail

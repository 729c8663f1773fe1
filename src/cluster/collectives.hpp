// What ranks commonly ask of each other, on top of any communicator.
#pragma once
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/packing.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// `ranks`, or where that is null a communicator of this process alone.
communicator& or_alone(communicator* ranks);

std::int64_t reduced(communicator& ranks, std::int64_t value, communicator::operation how);

std::size_t total_of(communicator& ranks, std::size_t mine);
std::size_t least_of(communicator& ranks, std::size_t mine);
std::size_t greatest_of(communicator& ranks, std::size_t mine);
inline bool is_true_of_any(communicator& ranks, bool mine) {
  return total_of(ranks, mine ? 1 : 0) != 0;
}

/// Sends `to[r]` to rank r, and returns what each has sent here.
std::vector<std::string> exchange_texts(communicator& ranks,
                                        const std::vector<std::string_view>& to);

/// Every rank's `mine`, by rank.
std::vector<std::string> gather_texts(communicator& ranks, std::string_view mine);

/// The same for anything that can be packed.
template <class T>
std::vector<T> gather_values(communicator& ranks, const T& mine) {
  std::vector<T> all;
  for (const std::string& theirs : gather_texts(ranks, packed(mine))) {
    unpacker in(theirs);
    in(all.emplace_back());
  }
  return all;
}

/// Every rank's list, one after another.
std::vector<std::string> gather_lists(communicator& ranks, const std::vector<std::string>& mine);

/// Throws usage_error on all ranks unless they give the same `description` of `subject`.
void check_ranks_agree(communicator& ranks, std::string_view description, std::string_view subject);

/// Where any rank has a `failure`, all throw the one with the least `order`, and of those the
/// lowest rank's. Twinfold's own errors keep their types.
void throw_first_failure(communicator& ranks, const std::exception_ptr& failure,
                         std::int64_t order = 0);

/// Runs a step that uses no other rank. If it throws on one, this throws on all.
void fail_together(communicator& ranks, const std::function<void()>& step);

}  // namespace twinfold::detail

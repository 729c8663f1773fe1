// What ranks commonly ask of each other, on top of any communicator.
#pragma once
#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// `ranks`, or where that is null a communicator of this process alone.
communicator& or_alone(communicator* ranks);

std::int64_t reduced(communicator& ranks, std::int64_t value, communicator::operation how);

/// Sends `to[r]` to rank r, and returns what each has sent here.
std::vector<std::string> exchange_texts(communicator& ranks,
                                        const std::vector<std::string_view>& to);

/// Every rank's `mine`, by rank.
std::vector<std::string> gather_texts(communicator& ranks, std::string_view mine);

/// Every rank's list, one after another.
std::vector<std::string> gather_lists(communicator& ranks, const std::vector<std::string>& mine);

/// Throws usage_error on all ranks unless they give the same `description` of `subject`.
void check_ranks_agree(communicator& ranks, std::string_view description, std::string_view subject);

/// Where any rank has a `failure`, all throw the one with the least `order`, and of those the
/// lowest rank's. An input_error and a usage_error keep their types.
void throw_first_failure(communicator& ranks, const std::exception_ptr& failure,
                         std::int64_t order = 0);

/// Runs a step that uses no other rank. If it throws on one, this throws on all.
void fail_together(communicator& ranks, const std::function<void()>& step);

}  // namespace twinfold::detail

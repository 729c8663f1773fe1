#include "cluster/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using operation = communicator::operation;

class lone_process final : public communicator {
  std::size_t rank() const override { return 0; }
  std::size_t size() const override { return 1; }
  std::size_t rank_on_node() const override { return 0; }
  std::size_t size_on_node() const override { return 1; }
  void reduce(std::span<std::int64_t> /*values*/, operation /*how*/) override {}
  void exchange(std::span<const std::span<const std::byte>> to,
                std::span<const std::span<std::byte>> from) override {
    std::ranges::copy(to[0], from[0].begin());
  }
};

/// Kind, file, line, character, cause and remedy.
std::vector<std::string> describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const input_error& bad) {
    const source_position& where = bad.where();
    return {"input",     where.file,  std::to_string(where.line), std::to_string(where.character),
            bad.cause(), bad.remedy()};
  } catch (const usage_error& wrong) {
    return {"usage", "", "", "", wrong.cause(), wrong.remedy()};
  } catch (const output_error& failed) {
    return {"output", "", "", "", failed.cause(), failed.remedy()};
  } catch (const device_error& failed) {
    return {"device", "", "", "", failed.cause(), failed.remedy()};
  } catch (const std::bad_alloc&) {
    return {"other",
            "",
            "",
            "",
            "a rank is out of memory",
            "Give a lower --memory, or use more machines."};
  } catch (const std::exception& other) {
    return {"other", "", "", "", other.what(), ""};
  } catch (...) {
    return {"other", "", "", "", "another rank has failed", ""};
  }
}

}  // namespace

communicator& or_alone(communicator* ranks) {
  static lone_process alone;
  return ranks != nullptr ? *ranks : alone;
}

std::int64_t reduced(communicator& ranks, std::int64_t value, operation how) {
  ranks.reduce({&value, 1}, how);
  return value;
}

std::size_t total_of(communicator& ranks, std::size_t mine) {
  return static_cast<std::size_t>(reduced(ranks, static_cast<std::int64_t>(mine), operation::sum));
}
std::size_t least_of(communicator& ranks, std::size_t mine) {
  return static_cast<std::size_t>(reduced(ranks, static_cast<std::int64_t>(mine), operation::min));
}
std::size_t greatest_of(communicator& ranks, std::size_t mine) {
  return static_cast<std::size_t>(reduced(ranks, static_cast<std::int64_t>(mine), operation::max));
}

std::vector<std::string> exchange_texts(communicator& ranks,
                                        const std::vector<std::string_view>& to) {
  const std::size_t count = ranks.size();
  std::vector<std::uint64_t> sizes(2 * count);  // Those sent, then those received.
  std::vector<std::span<const std::byte>> sent(count);
  std::vector<std::span<std::byte>> received(count);
  for (std::size_t rank = 0; rank < count; ++rank) {
    sizes[rank] = to[rank].size();
    sent[rank] = as_bytes(std::span(&sizes[rank], 1));
    received[rank] = as_writable_bytes(std::span(&sizes[count + rank], 1));
  }
  ranks.exchange(sent, received);

  std::vector<std::string> from(count);
  for (std::size_t rank = 0; rank < count; ++rank) {
    from[rank].resize(sizes[count + rank]);
    sent[rank] = as_bytes(std::span(to[rank]));
    received[rank] = as_writable_bytes(std::span(from[rank]));
  }
  ranks.exchange(sent, received);
  return from;
}

std::vector<std::string> gather_texts(communicator& ranks, std::string_view mine) {
  return exchange_texts(ranks, std::vector(ranks.size(), mine));
}

std::vector<std::string> gather_lists(communicator& ranks, const std::vector<std::string>& mine) {
  std::vector<std::string> all;
  for (std::vector<std::string>& theirs : gather_values(ranks, mine))
    std::ranges::move(theirs, std::back_inserter(all));
  return all;
}

void check_ranks_agree(communicator& ranks, std::string_view description,
                       std::string_view subject) {
  const std::vector<std::string> all = gather_texts(ranks, description);
  for (std::size_t rank = 1; rank < all.size(); ++rank)
    if (all[rank] != all[0])
      throw usage_error(fmt::format("ranks 0 and {} differ in their {}", rank, subject),
                        fmt::format("Give every rank the same {}.", subject));
}

void throw_first_failure(communicator& ranks, const std::exception_ptr& failure,
                         std::int64_t order) {
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  const std::int64_t first_order = reduced(ranks, failure ? order : none, operation::min);
  if (first_order == none) return;
  const auto me = static_cast<std::int64_t>(ranks.rank());
  const bool is_mine =
      me == reduced(ranks, failure && order == first_order ? me : none, operation::min);
  const std::vector<std::string> told =
      gather_lists(ranks, is_mine ? describe(failure) : std::vector<std::string>());
  if (is_mine) std::rethrow_exception(failure);
  if (told[0] == "input")
    throw input_error({told[1], std::stoull(told[2]), std::stoull(told[3])}, told[4], told[5]);
  if (told[0] == "usage") throw usage_error(told[4], told[5]);
  if (told[0] == "output") throw output_error(told[4], told[5]);
  if (told[0] == "device") throw device_error(told[4], told[5]);
  throw error(told[4], told[5]);
}

void fail_together(communicator& ranks, const std::function<void()>& step) {
  std::exception_ptr failure;
  try {
    step();
  } catch (...) {
    failure = std::current_exception();
  }
  throw_first_failure(ranks, failure);
}

}  // namespace twinfold::detail

#include "engine/sort/range_cuts.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "cluster/collectives.hpp"
#include "columns/hashes.hpp"
#include "engine/sort/range_sorter.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t entries_per_cached_range = 2 << 10;
constexpr std::size_t words_per_cached_range = 32 << 10;
constexpr std::size_t most_cached_ranges = 8 << 10;
constexpr std::size_t samples_per_range = 8;
constexpr std::size_t fewest_samples_for_share = 16;
constexpr std::size_t longest_samples_in_scratch = 32;

/// Appends an entry that has only a key.
void append_bare_entry(std::string_view key, std::string& entries) {
  const word header = entry_format::header(key.size(), 0);
  const std::size_t end = entries.size() + entry_format{}.words_for(key.size()) * sizeof(word);
  entries.append(reinterpret_cast<const char*>(&header), sizeof header).append(key).resize(end);
}

/// The sort key of one entry in `step`, but for long ones that there is no room for, each as a bare
/// entry.
std::string sample_keys(const group_set& groups, const sort_key_writer& write_key, std::size_t step,
                        const run_scope& scope) {
  // The hash spreads keys over the blocks in memory, so some of those make a fair sample.
  constexpr std::size_t few_blocks = 7;
  const bool skips_blocks =
      groups.blocks.size() > 1024 && step >= few_blocks && groups.is_in_memory();
  const std::size_t block_step = skips_blocks ? few_blocks : 1;
  const std::size_t entry_step = step / block_step;
  const auto shares =
      cut_into_shares(groups, std::min(usual_shares(groups, scope.threads()),
                                       groups.size / step / fewest_samples_for_share + 1));
  const auto is_too_long = [&budget = scope.budget()](std::size_t bytes) {
    return budget.is_long_entry(bytes) &&
           bytes > budget.scratch_per_thread() / longest_samples_in_scratch;
  };
  std::vector<std::string> found(shares.size());
  scope.share(shares.size(), [&](std::size_t /*worker_index*/) {
    return [&, buffer = word_buffer(), key = byte_buffer()](std::size_t index) mutable {
      std::size_t until_next = index * entry_step / shares.size();
      for (std::size_t i = index % block_step; i < shares[index].size(); i += block_step) {
        for_each_entry(shares[index][i].load(buffer), groups.format, [&](const word* entry) {
          if (until_next-- != 0) return;
          until_next = entry_step - 1;
          if (is_too_long(groups.format.words(entry) * sizeof(word))) return;
          key.clear();
          write_key(entry, key);
          append_bare_entry(key.view(), found[index]);
        });
      }
    };
  });
  std::string all;
  for (std::string& some : found) all += std::exchange(some, {});
  return all;
}

/// The shortest cut that has `lesser` at or below it and `greater` above it, unless they are equal.
std::string shortest_between(const std::string& lesser, std::string_view greater) {
  const auto shared = std::ranges::mismatch(lesser, greater).in2 - greater.begin();
  const std::string_view start = greater.substr(0, static_cast<std::size_t>(shared) + 1);
  return start.size() < greater.size() ? std::string(start) : lesser;
}

range_cuts cut_evenly(std::span<const word* const> sorted, const entry_order& order,
                      std::size_t ranges) {
  byte_buffer buffer;
  const auto key_of = [&](const word* entry) {
    buffer.clear();
    order.write_key(entry, buffer);
    return buffer.view();
  };
  range_cuts cuts;
  if (sorted.empty()) return cuts;
  const std::string greatest(key_of(sorted.back()));
  const auto lesser = static_cast<std::size_t>(
      std::ranges::partition_point(sorted,
                                   [&](const word* each) { return key_of(each) != greatest; }) -
      sorted.begin());

  std::string last(key_of(sorted[0]));
  for (std::size_t range = 1, below = 0; range < ranges; ++range) {
    const std::size_t next = std::min(divide_up(range * sorted.size(), ranges), lesser);
    if (std::exchange(below, next) == next) continue;
    std::string key(key_of(sorted[next - 1]));
    if (!order.is_before && !order.prefix_of) key = shortest_between(key, key_of(sorted[next]));
    // The first cut that falls among the keys with one prefix moves to their start.
    const std::string prefix = order.prefix_of ? key.substr(0, order.prefix_of(key)) : key;
    cuts.is_inside_prefix.push_back(order.prefix_of && last.starts_with(prefix));
    cuts.keys.push_back(cuts.is_inside_prefix.back() ? key : prefix);
    last = std::move(key);
  }
  return cuts;
}

/// It starts at a random block, so that cuts made of these halve their ranges on average, in
/// whatever order the entries came.
std::optional<std::array<byte_buffer, 2>> find_different_keys(const group_set& groups,
                                                              const sort_key_writer& write_key) {
  std::array<byte_buffer, 2> keys;
  std::size_t found = 0;
  word_buffer buffer;
  const std::size_t start = random_seed() >> 1;
  for (std::size_t i = 0; i < groups.blocks.size() && found < 2; ++i) {
    const stored_block& block = groups.blocks[(start + i) % groups.blocks.size()];
    for_each_entry(block.load(buffer), groups.format, [&](const word* entry) {
      if (found == 2) return;
      keys[found].clear();
      write_key(entry, keys[found]);
      if (found == 0 || keys[0].view() != keys[1].view()) ++found;
    });
  }
  if (found < 2) return std::nullopt;
  return keys;
}

}  // namespace

std::size_t set_size::ranges_for_cache() const {
  return std::min(std::max(entries / entries_per_cached_range, words / words_per_cached_range),
                  most_cached_ranges);
}

range_cuts choose_cuts(const group_set& groups, const entry_order& order, set_size total,
                       std::size_t ranges, const run_scope& scope) {
  if (ranges <= 1 || total.entries <= 1) return {};
  const std::size_t scratch = scope.budget().scratch_per_thread() * scope.threads().size();
  const std::size_t affordable = scratch / divide_up(total.bytes_to_sort(), total.entries);
  // A range on disk that comes out too large is shuffled again, so those get more.
  const std::size_t wanted = std::min((groups.is_in_memory() ? 1 : 2) * ranges * samples_per_range,
                                      std::max(affordable, std::size_t{2}));
  const std::size_t step =
      least_of(scope.ranks(), std::max(total.entries / wanted, std::size_t{1}));

  std::vector<std::string> samples =
      gather_texts(scope.ranks(), sample_keys(groups, order.write_key, step, scope));
  std::vector<word> copies;
  for (const std::string& some : std::exchange(samples, {})) {
    const std::span words(reinterpret_cast<const word*>(some.data()), some.size() / sizeof(word));
    copies.insert(copies.end(), words.begin(), words.end());
  }
  const std::size_t used = copies.size();
  copies.resize(used + copy_slack + 1);
  std::vector<const word*> sample;
  for_each_entry({copies.data(), used}, {}, [&](const word* entry) { sample.push_back(entry); });
  entry_order of_samples = order;
  of_samples.write_start = {};
  of_samples.write_key = [](const word* entry, byte_buffer& key) {
    const bytes sampled = entry_format{}.key(entry);
    std::ranges::copy(sampled, key.extend(sampled.size()));
  };
  range_sorter sorter;
  return cut_evenly(sorter.sort(sample, {}, of_samples), of_samples, ranges);
}

range_cuts find_any_cut(const group_set& groups, const entry_order& order) {
  auto different = find_different_keys(groups, order.write_key);
  if (!different) return {};
  auto& [lesser, greater] = *different;
  if (order.is_before ? order.is_before(greater.view(), lesser.view())
                      : greater.view() < lesser.view())
    std::swap(lesser, greater);

  std::string_view cut = lesser.view();
  bool is_inside = false;
  if (order.prefix_of) {
    const std::string_view prefix = greater.view().substr(0, order.prefix_of(greater.view()));
    is_inside = cut.starts_with(prefix);
    if (!is_inside) cut = prefix;
  }
  range_cuts cuts{{}, {is_inside}};
  cuts.keys.emplace_back(cut);
  return cuts;
}

}  // namespace twinfold::detail

#include "engine/aggregate/cpu/preaggregation_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t batch_size = 256;  // An index into a batch fits a byte.
constexpr word empty_cell = ~word{0};    // As a header. No key is that long.
constexpr std::size_t most_probes = 4;

constexpr std::size_t fewest_cells = 64;
constexpr std::size_t smallest_words = (64 << 10) / sizeof(word);
constexpr std::size_t sparse_words = (1 << 20) / sizeof(word);
constexpr std::size_t largest_words = (8 << 20) / sizeof(word);
constexpr std::size_t groups_that_stay_cached = 2048;

constexpr std::size_t pairs_per_review = 8 << 10;
constexpr std::size_t pairs_per_rare_miss = 64;
constexpr std::size_t misses_per_cell = 16;
constexpr std::size_t pairs_per_rest = 7 * pairs_per_review;

}  // namespace

struct preaggregation_table::batch {
  std::size_t size = 0;
  std::array<const word*, batch_size> entries;
  std::array<word, batch_size> hashes;
  std::array<word*, batch_size> homes;

  std::size_t hits = 0;
  std::array<entry_match, batch_size> matches;
  std::array<std::uint8_t, batch_size> away;  // The indexes of the others.
};

preaggregation_table::preaggregation_table(const combiner& with, partitions::inlet& onward,
                                           memory_pool& pool)
    : with_(with),
      onward_(onward),
      pool_(pool),
      largest_words_(
          std::clamp(std::bit_floor(pool.budget().scratch_per_thread() / 4 / sizeof(word)),
                     smallest_words, largest_words)) {}

template <bool Prefetch>
[[gnu::noinline]] void preaggregation_table::find_homes(std::span<const word> pairs,
                                                        batch& found) const {
  const entry_format format = with_.job.format;
  const key_hasher hasher = with_.hasher;
  const cell_array cells = cells_;
  std::size_t i = 0;
  const word* end = pairs.data() + pairs.size();
  for (const word* entry = pairs.data(); entry != end; entry += format.words(entry), ++i) {
    const word hash = hasher(entry, format);
    word* home = cells.home(hash);
    found.entries[i] = entry;
    found.hashes[i] = hash;
    found.homes[i] = home;
    if constexpr (Prefetch) __builtin_prefetch(home);
  }
  found.size = i;
  if (Prefetch && 8 % cells.stride != 0)
    for (word* home : std::span(found.homes).first(i))
      __builtin_prefetch(home + format.words_for(0) - 1);
}

// Whether a key is at home is a toss-up that a branch would mispredict, so both lists are written
// each time, and only one grows.
[[gnu::noinline]] void preaggregation_table::match_at_home(batch& found) const {
  const entry_format format = with_.job.format;
  std::size_t hits = 0;
  for (std::size_t i = 0, size = found.size; i < size; ++i) {
    word* home = found.homes[i];
    const word* entry = found.entries[i];
    const bool is_hit = format.same_key(entry, home);
    found.matches[hits].into = home;
    found.away[i - hits] = static_cast<std::uint8_t>(i);
    found.matches[hits].from = entry;
    hits += is_hit ? 1 : 0;
  }
  found.hits = hits;
}

std::size_t preaggregation_table::buffer_words() const {
  constexpr std::size_t most = 1024;  // A quarter of a small first-level cache.
  return std::min(most, batch_size * with_.job.format.words_for(0));
}

std::size_t preaggregation_table::add(std::span<const word> pairs) {
  const entry_format format = with_.job.format;
  if (pairs.empty()) return 0;
  if (pairs_to_pass_on_ != 0) {
    const std::size_t passed = onward_.add(pairs);
    pairs_to_pass_on_ -= std::min(passed, pairs_to_pass_on_);
    return passed;
  }
  if (cells_.words.empty()) rebuild(smallest_words, format.words_for(0));

  batch found;
  used_ <= groups_that_stay_cached ? find_homes<false>(pairs, found)
                                   : find_homes<true>(pairs, found);
  match_at_home(found);

  const auto away = std::span(found.away).first(found.size - found.hits);
  if (probes_ > 1)
    for (const std::size_t i : away) __builtin_prefetch(found.homes[i] + cells_.stride);
  std::array<hashed_entry, batch_size> homeless;
  std::size_t homeless_count = 0;
  for (const std::size_t i : away) {
    const hashed_entry pair{found.entries[i], found.hashes[i]};
    word* cell = find_or_take_cell(pair, found.homes[i]);
    if (cell == nullptr)
      homeless[homeless_count++] = pair;
    else if (*cell == empty_cell)
      std::copy_n(pair.entry, format.words(pair.entry), cell);
    else
      found.matches[found.hits++] = {cell, pair.entry};
  }
  with_.job.combine(with_.job.job, format, {found.matches.data(), found.hits});
  onward_.add(std::span(homeless).first(homeless_count));

  seen_.pairs += found.size;
  seen_.hits += found.hits;
  if (seen_.pairs >= std::max(pairs_per_review, cells_.homes / 8)) review();
  return found.size;
}

/// The cell with the pair's key, or else an empty one that it must fill, or else null.
TWINFOLD_DETAIL_INLINE word* preaggregation_table::find_or_take_cell(hashed_entry pair,
                                                                     word* cell) {
  const entry_format format = with_.job.format;
  if (const std::size_t words = format.words(pair.entry); words > cells_.stride) {
    ++seen_.too_long;
    seen_.too_long_words += words;
    return nullptr;
  }
  for (std::size_t probe = 0; probe < probes_; ++probe, cell += cells_.stride) {
    if (*cell == empty_cell) {
      ++used_;
      return cell;
    }
    if (format.same_key(pair.entry, cell)) return cell;
  }
  return nullptr;
}

// A small cache is kept sparse, since nearly every key is then at home.
bool preaggregation_table::is_crowded() const {
  const std::size_t cells_per_entry = cells_.words.size() < sparse_words ? 16 : 2;
  return used_ * cells_per_entry > cells_.homes;
}

void preaggregation_table::review() {
  const hit_counts seen = std::exchange(seen_, {});
  const std::size_t size = cells_.words.size();
  if (seen.too_long * pairs_per_rare_miss > seen.pairs) {
    const std::size_t stride = divide_up(seen.too_long_words, seen.too_long);
    if (stride * fewest_cells <= largest_words_) return rebuild(size, stride);
  }

  // At best the hits grow as the cache does, and it should come to take half of the pairs.
  const bool may_pay = 2 * seen.hits * largest_words_ >= seen.pairs * size;
  if (may_pay && size < largest_words_ && is_crowded()) return rebuild(2 * size, cells_.stride);
  if (4 * used_ > 3 * cells_.homes) probes_ = 1;  // More would mostly be in vain.
  if (!may_pay && size == smallest_words) pairs_to_pass_on_ = pairs_per_rest;

  // Which keys are hot may change along the input, so even a useful cache starts afresh at times.
  const double hit_rate = static_cast<double>(seen.hits) / static_cast<double>(seen.pairs);
  best_hit_rate_ = std::max(best_hit_rate_, hit_rate);
  misses_ += seen.pairs - seen.hits;
  if (hit_rate < best_hit_rate_ / 2 ||
      misses_ > misses_per_cell * std::max(cells_.homes, pairs_per_review))
    flush();
}

void preaggregation_table::release(const cell_array& cells, auto&& take_entry) {
  if (cells.words.empty()) return;
  for (std::size_t at = 0; at + cells.stride <= cells.words.size(); at += cells.stride)
    if (const word* entry = &cells.words[at]; *entry != empty_cell)
      take_entry(hashed_entry{entry, with_.hash(entry)});
  pool_.release(cells.words);
}

void preaggregation_table::rebuild(std::size_t words, std::size_t stride) {
  const std::span<word> space = pool_.allocate(std::max(words, fewest_cells * stride));
  std::ranges::fill(space, empty_cell);
  const cell_array old =
      std::exchange(cells_, {space, stride, space.size() / stride - most_probes});
  used_ = 0;
  probes_ = most_probes;
  misses_ = 0;
  best_hit_rate_ = 0;
  release(old, [&](hashed_entry moved) {
    if (word* cell = find_or_take_cell(moved, cells_.home(moved.hash)))
      std::copy_n(moved.entry, with_.job.format.words(moved.entry), cell);
    else
      onward_.add({&moved, 1});
  });
}

void preaggregation_table::flush() {
  release(std::exchange(cells_, {}), [&](hashed_entry held) { onward_.add({&held, 1}); });
}

}  // namespace twinfold::cpu

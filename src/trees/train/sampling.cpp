#include "trees/train/sampling.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "cluster/collectives.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::trees {
namespace {

using word = std::uint64_t;

/// For each hash, how many equal ones come before it.
std::vector<word> count_earlier_copies(std::span<const word> hashes) {
  std::vector<hwy::uint128_t> sorted(hashes.size());
  for (std::size_t i = 0; i < hashes.size(); ++i) sorted[i] = {.lo = i, .hi = hashes[i]};
  hwy::Sorter()(sorted.data(), sorted.size(), hwy::SortAscending());
  std::vector<word> copies(hashes.size());
  for (std::size_t i = 1; i < sorted.size(); ++i)
    if (sorted[i].hi == sorted[i - 1].hi) copies[sorted[i].lo] = copies[sorted[i - 1].lo] + 1;
  return copies;
}

/// Sends `words[starts[r] .. starts[r + 1])` to rank r, and leaves what came in the same form.
void exchange_words(communicator& ranks, std::vector<word>& words,
                    std::vector<std::size_t>& starts) {
  std::vector<std::string_view> parts;
  parts.reserve(ranks.size());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    parts.emplace_back(reinterpret_cast<const char*>(words.data() + starts[rank]),
                       (starts[rank + 1] - starts[rank]) * sizeof(word));
  const std::vector<std::string> received = detail::exchange_texts(ranks, parts);
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    starts[rank + 1] = starts[rank] + received[rank].size() / sizeof(word);
  words.resize(starts.back());
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    std::ranges::copy(received[rank], reinterpret_cast<char*>(words.data() + starts[rank]));
}

}  // namespace

row_sample sample_rows(double part, std::uint64_t seed, unsigned round) {
  return {hash_with(hash_with(1, seed), round), static_cast<word>(std::ldexp(part, 63))};
}

// Each hash goes to the rank that owns it, which so sees all its copies, and sends numbers back.
void number_copies(std::span<word> hashes, communicator& ranks) {
  const std::size_t count = ranks.size();
  const auto owner = [&](word hash) { return detail::high_product(hash, count); };
  std::vector<std::size_t> starts(count + 1);
  for (const word hash : hashes) ++starts[owner(hash) + 1];
  for (std::size_t rank = 0; rank < count; ++rank) starts[rank + 1] += starts[rank];

  std::vector<word> words(hashes.size());
  std::vector<std::size_t> next = starts;
  for (const word hash : hashes) words[next[owner(hash)]++] = hash;
  exchange_words(ranks, words, starts);
  words = count_earlier_copies(words);
  exchange_words(ranks, words, starts);
  for (word& hash : hashes) hash = hash_with(hash, words[starts[owner(hash)]++]);
}

std::vector<std::uint8_t> sample_features(std::size_t features, double part, std::uint64_t seed,
                                          std::size_t tree) {
  auto wanted = static_cast<word>(std::max(1.0, std::round(part * static_cast<double>(features))));
  const word salt = hash_with(hash_with(2, seed), tree);
  std::vector<std::uint8_t> is_taken(features);
  for (std::size_t i = 0; i < features; ++i) {
    is_taken[i] = detail::high_product(hash_with(salt, i), features - i) < wanted ? 1 : 0;
    wanted -= is_taken[i];
  }
  return is_taken;
}

}  // namespace twinfold::trees

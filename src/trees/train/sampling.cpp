#include "trees/train/sampling.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>

#include "trees/train/row_shuffle.hpp"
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

}  // namespace

row_sample sample_rows(double part, std::uint64_t seed, unsigned round) {
  return {hash_with(hash_with(1, seed), round), static_cast<word>(std::ldexp(part, 63))};
}

// Each hash goes to the rank that owns it, which so sees all its copies, and sends numbers back.
void number_copies(std::span<word> hashes, communicator& ranks) {
  const row_shuffle shuffle(hashes, ranks);
  const std::vector<word> copies = shuffle.send_back(
      count_earlier_copies(shuffle.send(std::vector(hashes.begin(), hashes.end()))));
  std::ranges::transform(hashes, copies, hashes.begin(), hash_with);
}

word salt_of_tree(word seed, std::size_t tree) { return hash_with(hash_with(2, seed), tree); }

void sample_features(std::span<std::uint8_t> is_used, double part, word salt) {
  if (part == 1) return;
  auto left = static_cast<word>(std::ranges::count(is_used, 1));
  auto wanted = static_cast<word>(std::max(1.0, std::round(part * static_cast<double>(left))));
  for (std::size_t i = 0; i < is_used.size(); ++i) {
    if (is_used[i] == 0) continue;
    is_used[i] = detail::high_product(hash_with(salt, i), left--) < wanted ? 1 : 0;
    wanted -= is_used[i];
  }
}

}  // namespace twinfold::trees

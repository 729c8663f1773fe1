#include "trees/train/row_shuffle.hpp"

#include <numeric>

#include "cluster/collectives.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

row_shuffle::row_shuffle(std::span<const std::uint64_t> hashes, communicator& ranks)
    : ranks_(ranks), own_starts_(ranks.size() + 1), owned_starts_(ranks.size() + 1) {
  if (is_local()) return;
  const auto owner = [&](std::uint64_t hash) { return detail::high_product(hash, ranks.size()); };
  for (const std::uint64_t hash : hashes) ++own_starts_[owner(hash) + 1];
  std::vector<std::size_t> one_each(own_starts_.size());
  std::iota(one_each.begin(), one_each.end(), 0);
  exchange(&own_starts_[1], one_each, &owned_starts_[1], one_each, sizeof(std::size_t));
  for (auto* counts : {&own_starts_, &owned_starts_})
    std::partial_sum(counts->begin(), counts->end(), counts->begin());

  if (detail::is_true_of_any(ranks, owned_starts_.back() > UINT32_MAX))
    throw usage_error("over 2^32 rows of a few queries, or copies of a few rows, fall to one rank",
                      "Give more ranks, or fewer such rows.");
  std::vector<std::size_t> next = own_starts_;
  places_.reserve(hashes.size());
  for (const std::uint64_t hash : hashes)
    places_.push_back(static_cast<std::uint32_t>(next[owner(hash)]++));
}

void row_shuffle::exchange(const void* out, std::span<const std::size_t> out_starts, void* in,
                           std::span<const std::size_t> in_starts, std::size_t item_size) const {
  std::vector<std::span<const std::byte>> to;
  std::vector<std::span<std::byte>> from;
  for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
    to.emplace_back(static_cast<const std::byte*>(out) + out_starts[rank] * item_size,
                    (out_starts[rank + 1] - out_starts[rank]) * item_size);
    from.emplace_back(static_cast<std::byte*>(in) + in_starts[rank] * item_size,
                      (in_starts[rank + 1] - in_starts[rank]) * item_size);
  }
  ranks_.exchange(to, from);
}

}  // namespace twinfold::trees

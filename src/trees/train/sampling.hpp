// Samples that do not depend on where a row lies: each row has a key, from its values and its
// number among the rows that are identical to it.
#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trees/data/bins.hpp"
#include "trees/train/sums.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

/// Every bit of either argument moves about half of the result's.
TWINFOLD_HOST_DEVICE inline std::uint64_t hash_with(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) + 0x9E3779B97F4A7C15;
  hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
  hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
  return hash ^ hash >> 31;
}

/// Of a row as training sees it: rows with the same bins, target and weight can swap places.
/// It is a sum over the values that are present, so a sparse row hashes as its dense form does.
struct row_hash {
  std::uint64_t sum = 0;

  TWINFOLD_HOST_DEVICE void add(const binned_column& column, unsigned bin) {
    if (bin != column.count) add_cell(column.first_cell + bin);
  }
  TWINFOLD_HOST_DEVICE void add(const listed_cells& listed, std::size_t row, const float* edges) {
    for (const std::uint32_t* cell = listed.of_row(row); cell != listed.of_row(row + 1); ++cell)
      if (edges[*cell] != __builtin_huge_valf()) add_cell(*cell);
  }
  TWINFOLD_HOST_DEVICE void add_cell(std::uint32_t cell) { sum += hash_with(0, cell); }

  TWINFOLD_HOST_DEVICE std::uint64_t with(float target, double weight) const {
    // Adding zero turns -0 into 0.
    return hash_with(hash_with(sum, same_bits<std::uint32_t>(target + 0.0F)),
                     same_bits<std::uint64_t>(weight + 0.0));
  }
};

/// The rows of one round.
struct row_sample {
  std::uint64_t salt = 0;
  std::uint64_t limit = 0;
  const std::uint64_t* keys = nullptr;  ///< Null takes all rows. A backend fills it in.

  TWINFOLD_HOST_DEVICE bool has(std::size_t row) const {
    return keys == nullptr || hash_with(keys[row], salt) >> 1 < limit;
  }
  TWINFOLD_HOST_DEVICE gradient apply(std::size_t row, gradient own) const {
    return same_bits<gradient>(same_bits<std::uint64_t>(own) & (0 - std::uint64_t{has(row)}));
  }
};

row_sample sample_rows(double part, std::uint64_t seed, unsigned round);

/// Turns the hashes of a rank's rows into their keys.
void number_copies(std::span<std::uint64_t> hashes, communicator& ranks);

std::uint64_t salt_of_tree(std::uint64_t seed, std::size_t tree);

/// Clears all but a `part` of the features that are marked, and leaves at least one.
void sample_features(std::span<std::uint8_t> is_used, double part, std::uint64_t salt);

}  // namespace twinfold::trees

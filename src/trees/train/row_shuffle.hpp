// Brings together the rows of all ranks that share a hash, one value for each row at a time.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

class row_shuffle {
 public:
  row_shuffle(std::span<const std::uint64_t> hashes, communicator& ranks);

  /// Whether every row stays where it is.
  bool is_local() const { return ranks_.size() == 1; }

  /// Takes a value for each of this rank's rows, and returns one for each row that it owns.
  template <class T>
  std::vector<T> send(std::vector<T> by_row) const {
    if (is_local()) return by_row;
    std::vector<T> sorted(by_row.size());
    for (std::size_t row = 0; row < by_row.size(); ++row) sorted[places_[row]] = by_row[row];
    std::vector<T> owned(owned_starts_.back());
    exchange(sorted.data(), own_starts_, owned.data(), owned_starts_, sizeof(T));
    return owned;
  }

  template <class T>
  std::vector<T> send_back(std::vector<T> owned) const {
    if (is_local()) return owned;
    std::vector<T> sorted(places_.size());
    exchange(owned.data(), owned_starts_, sorted.data(), own_starts_, sizeof(T));
    std::vector<T> by_row(sorted.size());
    for (std::size_t row = 0; row < by_row.size(); ++row) by_row[row] = sorted[places_[row]];
    return by_row;
  }

 private:
  void exchange(const void* out, std::span<const std::size_t> out_starts, void* in,
                std::span<const std::size_t> in_starts, std::size_t item_size) const;

  communicator& ranks_;
  std::vector<std::uint32_t> places_;  // By row, among the rows in the order of their owners.
  std::vector<std::size_t> own_starts_;
  std::vector<std::size_t> owned_starts_;
};

}  // namespace twinfold::trees

// A sample of a column's different cells that does not depend on their order, for type inference.
// One-permutation MinHash: each bucket keeps the cell with the least hash, under a fixed seed.
#pragma once
#include <map>
#include <string>
#include <vector>

#include "columns/hashes.hpp"
#include "query/expr/cell_rules.hpp"

namespace twinfold::detail {

/// A number like 007 or +49 is more of a name.
TWINFOLD_HOST_DEVICE inline bool looks_padded(bytes cell) {
  return !cell.empty() &&
         (cell[0] == '+' || (cell.size() > 1 && cell[0] == '0' && is_digit(cell[1])));
}

class content_sample {
 public:
  static constexpr std::size_t buckets = 1024;
  static constexpr std::size_t longest_cell = 56;
  static constexpr word no_hash = ~word{0};

  /// The last bucket is for padded numbers, of which a single one matters.
  struct ticket {
    std::size_t bucket;
    word hash;
    bytes cell;
  };
  TWINFOLD_HOST_DEVICE static ticket ticket_of(bytes cell) {
    cell = cell.substr(0, longest_cell);
    const word hash = hash_word(hash_text(cell, 0x243F6A8885A308D3), 0) >> 1;
    const bytes bare = strip_front(cell, ' ');
    const bool is_padded = looks_padded(bare) && is_number(bare);
    return {is_padded ? buckets - 1 : hash % (buckets - 1), hash, cell};
  }

  void offer(const ticket& offered) {
    if (offered.hash >= hashes_[offered.bucket]) return;
    hashes_[offered.bucket] = offered.hash;
    cells_[offered.bucket] = offered.cell;
  }
  void offer(bytes cell) { offer(ticket_of(cell)); }

  void add(const content_sample& more) {
    for (const auto& [bucket, cell] : more.cells_) offer(cell);
  }

  /// By bucket.
  const std::map<std::size_t, std::string>& cells() const { return cells_; }

 private:
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) static bool is_number(bytes cell) {
    return scan_with_point(cell, '.', {}).status == number_status::valid ||
           scan_with_point(cell, ',', {}).status == number_status::valid;
  }

  std::vector<word> hashes_ = std::vector<word>(buckets, no_hash);
  std::map<std::size_t, std::string> cells_;
};

}  // namespace twinfold::detail

#pragma once
#include <functional>
#include <string_view>
#include <vector>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

class run_scope;
struct group_set;

/// Appends an entry's sort key, which is a normalised key.
using sort_key_writer = std::function<void(const word* entry, byte_buffer& key)>;

struct entry_order {
  sort_key_writer write_key;
  /// Where set, appends only the first parts of a sort key, up to the one that passes `enough`
  /// bytes. The first of many columns mostly settle an order.
  std::function<void(const word* entry, std::size_t enough, byte_buffer& key)> write_start = {};
  /// Where set, compares sort keys in place of their bytes. Only equal ones may tie.
  std::function<bool(std::string_view, std::string_view)> is_before = {};
  /// The size of a sort key's first part, which must not be the start of a different one. Keys with
  /// one such prefix share a range, unless there are more of them than a range should have.
  std::function<std::size_t(std::string_view key)> prefix_of = {};
  /// Where set, gets the entries of one sort key if they are too many for a thread's scratch, and
  /// returns entries that are to stand for them. It runs on one rank, and may use its threads.
  std::function<std::vector<word>(const group_set& entries, const run_scope& alone)> condense = {};

  void write_at_least(const word* entry, std::size_t enough, byte_buffer& key) const {
    write_start ? write_start(entry, enough, key) : write_key(entry, key);
  }
};

}  // namespace twinfold::detail

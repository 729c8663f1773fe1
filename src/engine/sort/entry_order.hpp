#pragma once
#include <functional>
#include <string_view>
#include <vector>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// Appends an entry's sort key (see sort_key.hpp).
using sort_key_writer = std::function<void(const word* entry, byte_buffer& key)>;

struct entry_order {
  sort_key_writer write_key;
  /// Where set, compares sort keys in place of their bytes. Only equal ones may tie.
  std::function<bool(std::string_view, std::string_view)> is_before = {};
  /// The size of a sort key's first part, which must not be the start of a different one. Keys with
  /// one such prefix share a range, unless there are more of them than a range should have.
  std::function<std::size_t(std::string_view key)> prefix_of = {};
  /// Drops those of some sorted entries that make no difference beside the others. That may be the
  /// only way to fit the entries of one sort key in memory.
  std::function<void(std::vector<const word*>& sorted)> drop_needless = {};
};

}  // namespace twinfold::detail

#pragma once
#include "engine/sort/ordered_ranges.hpp"
#include "engine/spill/table_builder.hpp"

namespace twinfold::detail {

/// A job's key within an entry, and a number that orders the entries with that key.
struct numbered_key {
  bytes key;
  std::uint64_t number;
};

/// By key as the job has it, and then by number. A key is a prefix.
entry_order order_of_keys(const key_order& order, entry_format format,
                          numbered_key (*key_of)(const word* entry, entry_format));

/// This rank's stretch of a table, of which `fill` makes a piece from each sorted range. That has
/// at most the bytes of its entries, and an offset for each 4 of them.
table table_in_order(group_set groups, entry_order order, table_shape shape, const run_scope& scope,
                     const std::function<void(std::span<const word* const>, table_piece&)>& fill);

/// The entries of a job that combines, by key and then by tag.
table order_by_key(group_set groups, const erased_job& job, const run_scope& scope);

}  // namespace twinfold::detail

#pragma once
#include <vector>

#include "columns/casts.hpp"

namespace twinfold::cpu {

/// Makes a batch of some rows of another. It lasts until the next call.
class row_taker {
 public:
  detail::column_batch take(const detail::column_batch& batch, std::span<const std::uint32_t> rows,
                            bool keeps_positions) {
    if (rows.size() == batch.rows) return batch;
    casters_.resize(batch.column_count);
    columns_.resize(batch.column_count);
    for (std::size_t i = 0; i < batch.column_count; ++i)
      columns_[i] = casters_[i].take(batch.columns[i], rows);
    positions_.clear();
    if (keeps_positions)
      for (const std::uint32_t row : rows) positions_.push_back(batch.position(row));
    return {rows.size(), columns_.data(), columns_.size(), positions_.data()};
  }

 private:
  std::vector<detail::column_caster> casters_;
  std::vector<detail::column_view> columns_;
  std::vector<detail::word> positions_;
};

}  // namespace twinfold::cpu

#pragma once
#include <deque>
#include <string>
#include <vector>

#include "formats/csv/opening/table_hints.hpp"
#include "trees/data/row_decoder.hpp"
#include "trees/train/cpu/workers.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// A table that can be read twice, and that all ranks see alike. Pipes are kept in memory.
class rereadable_table {
 public:
  rereadable_table(const std::vector<source>& sources, const table_options& options,
                   const detail::table_hints& hints, communicator& ranks);

  const table_input& rows() const { return rows_; }
  /// That of the first source.
  std::string name() const;

 private:
  table_input open(std::vector<source> sources, const table_options& options,
                   const detail::table_hints& hints, communicator& ranks);

  std::deque<std::string> piped_;
  table_input rows_;
};

/// One rank's share of a table's rows, as arrays, in no particular order.
class held_table {
 public:
  /// `most_rows` is the survey's count.
  held_table(const table_input& table, const std::vector<column_reading>& columns,
             std::size_t most_rows, const context& ctx, communicator& ranks, statistics& stats);

  examples rows() const;
  std::span<float> targets() const { return {targets_.data(), count_}; }

  /// Of a text column that came without codes: the cells of all ranks that are not missing.
  std::int64_t count_present(std::size_t column) const;
  /// Gives such a column the codes of its texts' sorted order, and returns those texts.
  std::vector<std::string> settle_codes(std::size_t column);

 private:
  struct run {
    std::size_t first;
    std::size_t count;
  };
  struct workspace {
    decoding_notes notes;
    std::vector<run> runs;
  };

  float& cell(std::size_t row, std::size_t column) const {
    return column < width_ ? features_.data()[row * width_ + column] : targets_.data()[row];
  }

  communicator& ranks_;
  std::size_t width_ = 0;
  std::size_t count_ = 0;
  bool has_weights_;
  large_array<float> features_;
  large_array<float> targets_;
  large_array<float> weights_;
  std::vector<workspace> workspaces_;
};

}  // namespace twinfold::trees

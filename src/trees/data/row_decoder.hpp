// From a table's cells to the floats that training and prediction take.
#pragma once
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

struct text_hash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Numbers texts from 0.
using dictionary = std::unordered_map<std::string, std::uint32_t, text_hash, std::equal_to<>>;

dictionary dictionary_of(const std::vector<std::string>& texts);

enum class role { feature, target, weight };

struct column_reading {
  std::size_t position;
  trees::role role = role::feature;
  bool is_text = false;
  /// A text column's codes. Without them, a decoder's `learnt` numbers the texts as they come.
  const dictionary* codes = nullptr;
  bool may_be_negative = true;
  /// For a target of numbers: the only ones allowed, ascending. None allows any.
  std::span<const float> labels = {};
};

/// What one thread's calls of `decode` have met, for each column.
struct decoding_notes {
  explicit decoding_notes(std::size_t columns) : learnt(columns), unseen(columns) {}

  /// Their numbers may be too large for floats, so the cells hold those numbers' bits.
  std::vector<dictionary> learnt;
  std::vector<std::uint64_t> unseen;
};

/// Where a batch's first row goes.
struct decoded_rows {
  float* features;
  float* targets = nullptr;
  float* weights = nullptr;
};

class row_decoder {
 public:
  /// The features come first in `columns`. The cells of `kept` are the first of each record.
  /// `is_training` picks the remedy for text in a column of numbers.
  row_decoder(const table_input& table, std::vector<column_reading> columns, bool is_training,
              const std::vector<std::size_t>& kept = {});

  /// The table with the columns that `decode` expects.
  const table_input& input() const { return input_; }
  std::size_t features() const { return features_; }

  /// Throws record_fault for a bad cell.
  void decode(const detail::record_batch& batch, decoded_rows out, decoding_notes& notes) const;
  /// The same, but keeps nothing.
  void try_out(const detail::record_batch& batch) const;

 private:
  float read(const row& cells, std::size_t column, decoding_notes* notes) const;
  float read_text(bytes cell, std::size_t column, decoding_notes* notes) const;

  std::vector<column_reading> columns_;
  std::size_t features_ = 0;
  std::vector<std::size_t> places_;  // Among the texts, or among the numbers.
  std::size_t first_number_ = 0;
  std::string missing_markers_;
  bool is_training_;
  table_input input_;
};

}  // namespace twinfold::trees

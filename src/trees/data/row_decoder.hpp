// From a table's cells to the floats that training and prediction take.
#pragma once
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trees/data/cell_kinds.hpp"
#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

struct text_hash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// Numbers texts from 0.
using dictionary = std::unordered_map<std::string, std::uint32_t, text_hash, std::equal_to<>>;

dictionary dictionary_of(const std::vector<std::string>& texts);

/// By its own spelling, or else by that which a model from Python would give it.
std::optional<std::uint32_t> find_category(const dictionary& codes, std::string_view text);

enum class role { feature, target, weight, query, base_margin };

struct column_reading {
  std::size_t position;
  trees::role role = role::feature;
  bool is_text = false;
  /// A text column's codes. Without them, a decoder's `learnt` numbers the texts as they come.
  const dictionary* codes = nullptr;
  bool may_be_negative = true;
  /// For a target of numbers: the only ones allowed, ascending. None allows any.
  std::span<const float> labels = {};
  /// Whether `is_text` is only a guess, which the kinds of all its cells are to confirm.
  bool is_guessed = false;
  /// Texts that would otherwise be missing values.
  std::span<const std::string> as_category = {};
};

/// What one thread's calls of `decode` have met, for each column.
struct decoding_notes {
  explicit decoding_notes(std::size_t columns) : learnt(columns), unseen(columns) {}

  /// Their numbers may be too large for floats, so the cells hold those numbers' bits.
  std::vector<dictionary> learnt;
  std::vector<std::uint64_t> unseen;
};

class row_decoder {
 public:
  /// The cells of `kept` are the first of each record.
  /// `is_training` picks the remedy for text in a column of numbers.
  row_decoder(const table_input& table, std::vector<column_reading> columns, bool is_training,
              const std::vector<std::size_t>& kept = {});

  /// The table with the columns that `decode` expects.
  const table_input& input() const { return input_; }
  std::size_t width() const { return columns_.size(); }

  /// Writes a float for each row and column. Throws record_fault for a bad cell.
  void decode(const detail::record_batch& batch, float* out, decoding_notes& notes) const;
  /// The same, but keeps nothing.
  void try_out(const detail::record_batch& batch) const;
  /// Of the columns that are guessed, in their order.
  void count_kinds(const detail::record_batch& batch, cell_kind_counts& counts) const {
    counts.add(batch, first_number_, guessed_places_);
  }

 private:
  float read(const row& cells, std::size_t column, decoding_notes* notes) const;
  float read_text(bytes cell, std::size_t column, decoding_notes* notes) const;

  std::vector<column_reading> columns_;
  std::vector<std::size_t> guessed_places_;  // Among the numbers.
  std::vector<std::size_t> places_;          // Among the texts, or among the numbers.
  std::size_t first_number_ = 0;
  std::string missing_markers_;
  bool is_training_;
  table_input input_;
};

}  // namespace twinfold::trees

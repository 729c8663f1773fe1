// What `describe` says of a column, made from its different values and their counts, in any order.
#pragma once
#include <array>

#include "columns/printing.hpp"
#include "core/packing.hpp"
#include "query/expr/cell_rules.hpp"
#include "query/finish/finisher.hpp"

namespace twinfold::detail {

/// How a column's values have been made texts to group by.
struct described_column {
  field described;
  bool is_untyped;
  zone_rules zones;
  std::string symbol;  ///< That its numbers were declared to have.

  /// Then a value is the bytes of its ordinal.
  bool has_ordinals() const {
    const column_type& type = described.values;
    return !is_untyped && !type.is_text() && type.width <= sizeof(word);
  }
};

class column_summary {
 public:
  /// Both must last.
  column_summary(const described_column& column, const cell_rules& rules)
      : column_(column), rules_(rules) {}

  void add_missing(word count) { missing_ += count; }
  void add(bytes cell, decimal_rule marks, word count);

  // For the summaries of other threads and ranks.
  std::string packed_form() const;
  void merge(std::string_view packed_summary);

  /// Appends its cells to `rows`, in the order of `summary_columns`. Returns a warning, or nothing.
  std::string finish(finished_groups& rows) const;

 private:
  enum kind : std::size_t { numbers, dates, clocks, flags, texts, kind_count };

  /// Each is a text that sorts as its value does, and its cell.
  using ranked_cell = std::pair<std::string, std::string>;

  struct values_of_kind {
    word distinct = 0;
    word count = 0;
    ranked_cell least = {};
    ranked_cell greatest = {};

    void add(std::string_view rank, std::string_view cell, word more_distinct, word more);
  };

  kind add_untyped(bytes cell, decimal_rule marks, word count);
  void add_number(const fixed_point& number, bytes text, bytes cell, word count);
  void offer_common(bytes cell, word count);
  void note_symbol(std::string_view symbol);
  decimal sum() const;
  fixed_point mean(finished_groups& rows) const;
  column_view view_of(bytes cell) const;
  std::string shown(const std::string& cell) const;
  kind main_kind() const;
  std::string type_name(kind holds) const;

  const described_column& column_;
  const cell_rules& rules_;
  word missing_ = 0;
  std::array<values_of_kind, kind_count> kinds_ = {};  // The last has all values, as text.
  std::string first_stray_[kind_count] = {};           // The least cell that is not of each kind.
  std::vector<std::pair<word, std::string>> commonest_;

  // Of its numbers.
  wide_integer<4> home_sum_{};
  decimal other_sum_;
  bool has_fractions_ = false;
  bool has_padding_ = false;
  bool has_times_ = false;
  std::string least_symbol_;  // Of a currency or a unit.
  std::string greatest_symbol_;
  byte_buffer rank_;
};

std::vector<output_column> summary_columns();

}  // namespace twinfold::detail

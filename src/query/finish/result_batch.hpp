// Gives finished groups the columns and types that their query's result has.
#pragma once
#include <vector>

#include "query/finish/finisher.hpp"

namespace twinfold::detail {

/// For one thread. Plain numbers stay exact cells, text is pointed at, and all else is as its type
/// stores it.
class result_batch {
 public:
  /// `columns` are the first keys of the query, and then one for each of a row's first cells.
  result_batch(const group_query& query, std::span<const output_column> columns,
               std::optional<unsigned> round)
      : query_(query), columns_(columns), round_(round), buffers_(columns.size()) {}

  /// It lasts until the next call, and as long as `groups`, whose cells it rounds. Throws
  /// input_error for a value that its type cannot hold.
  column_batch assemble(finished_groups& groups);

 private:
  struct column_buffers {
    std::vector<word> values;
    std::vector<bytes> texts;
    std::vector<word> validity;
    bool has_nulls = false;

    void start(std::size_t rows, std::size_t width);
    void set_null(std::size_t row) {
      validity[row / 64] &= ~(word{1} << row % 64);
      has_nulls = true;
    }
    column_view as_texts() const;
    column_view as_typed(const output_column& column) const;
    bitmap bits() const {
      return {has_nulls ? reinterpret_cast<const char*>(validity.data()) : nullptr};
    }
  };

  column_view read_keys(std::size_t index, const finished_groups& groups);
  column_view read_typed_cells(std::size_t index, std::span<const fixed_point> cells,
                               cell_store& texts);
  column_view read_text_cells(std::size_t index, std::span<const fixed_point> cells,
                              const char* text);
  void spell_in_iso(std::span<fixed_point> cells, cell_store& texts) const;

  const group_query& query_;
  std::span<const output_column> columns_;
  std::optional<unsigned> round_;
  std::vector<key_reader> readers_;
  std::vector<column_buffers> buffers_;
  std::vector<column_view> views_;
};

}  // namespace twinfold::detail

// Turns the columns of a frame, as they are stored, into what a job takes.
#pragma once
#include <optional>
#include <vector>

#include "columns/casts.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// What all workers know of the columns that a job reads.
class frame_columns {
 public:
  /// Throws input_error for a column that cannot have the form that is needed.
  explicit frame_columns(const input_plan& plan);

  const input_plan& plan() const { return plan_; }
  const std::vector<column_request>& requests() const { return requests_; }
  bool needs_casts() const;

  /// `stored` is the column, and `row` the place of `frame_row` in that.
  input_error refusal(const column_view& stored, std::size_t row, std::uint64_t frame_row,
                      std::size_t column, const std::string& cause) const;

  /// The same for a job that took the rows from `frame_row` on as `records`.
  input_error refusal(const record_batch& records, std::uint64_t frame_row,
                      const record_fault& fault) const;

 private:
  friend class frame_reader;

  struct described_column {
    const field* described;
    std::optional<value_printer> printer = {};
    std::unique_ptr<zone_offsets> zone = {};
  };

  input_error error_at(std::uint64_t frame_row, const std::string& cause,
                       const std::string& remedy) const;

  const input_plan& plan_;
  std::vector<column_request> requests_;
  std::vector<described_column> columns_;
};

/// One worker's. Each call reads the `rows` from `first` on, and what it returns lasts until the
/// next.
class frame_reader {
 public:
  explicit frame_reader(const frame_columns& columns)
      : columns_(columns), casters_(columns.requests().size()) {}

  /// For a job that takes columns: all of them, or `only` some.
  column_batch as_columns(const column_chunk& chunk, std::size_t first, std::size_t rows,
                          std::uint64_t frame_row, const std::vector<bool>* only = nullptr);
  /// For any other job: the cells as text, as a scanner would have found them. The numbers beside
  /// those come from the columns.
  record_batch as_records(const column_chunk& chunk, std::size_t first, std::size_t rows,
                          std::uint64_t frame_row);

 private:
  void print_column(const column_view& column, std::size_t index, std::size_t rows);
  std::size_t print_texts(column_view column, std::size_t rows);

  const frame_columns& columns_;
  std::vector<column_caster> casters_;
  column_caster words_;
  std::vector<column_view> views_;

  byte_buffer text_;
  std::vector<field_span> spans_;
  std::vector<fixed_point> numbers_;
  std::vector<std::uint32_t> before_rows_;
  anchor start_{0, {}};
};

}  // namespace twinfold::detail

// Reads the requested columns of one row group after another.
#pragma once
#include <deque>

#include "formats/parquet/column_reader.hpp"
#include "formats/parquet/fault.hpp"
#include "formats/parquet/table.hpp"

namespace twinfold::parquet {

/// What all workers know of a pass over a table.
struct scan_plan {
  /// Throws input_error.
  scan_plan(table& of, std::vector<detail::column_request> wanted);

  table& files;
  std::vector<detail::column_request> requests;
  std::vector<column_target> targets;  ///< One for each request.
  std::size_t largest_page = INT32_MAX;
};

/// One worker's. All calls throw input_error, which names the file, the row group and the column.
class row_group_reader {
 public:
  /// `plan` must last.
  explicit row_group_reader(const scan_plan& plan) : plan_(plan), columns_(plan.requests.size()) {}

  /// It reads only metadata. `shared` is for a row group that other workers read too.
  void open(std::size_t file, std::size_t row_group, shared_pages* shared);

  /// What the statistics say of a request's values. It lasts until the next call.
  detail::column_bounds bounds_of(std::size_t request);
  /// The same for the column's `unread_page`.
  detail::column_bounds page_bounds_of(std::size_t request);
  /// About the most memory that reading takes. Where that is plainly under `enough`, it is not
  /// worked out closely.
  std::size_t bytes_needed(std::size_t enough);

  /// Moves on to a row of the row group, and returns how many can be read from there.
  std::uint64_t seek(std::uint64_t row);
  /// As `column_reader::read`.
  detail::column_view read(std::size_t request, std::size_t rows);
  const column_reader& column(std::size_t request) const { return columns_[request].reader; }

  /// Like `row group 3`.
  input_error error_in_row_group(const fault& found) const;

 private:
  struct requested_column {
    const file_column* own = nullptr;  ///< Null where the file has none.
    chunk_metadata chunk;
    column_reader reader;
    std::string partition;  ///< Its folder's value, as it lies in a column.
    detail::field_span span{};
  };

  auto in_column(std::size_t request, auto&& work);
  detail::column_bounds bounds_from(std::size_t request, const value_statistics& found,
                                    std::uint64_t rows);
  void start_column(std::size_t request);
  void start_partition(std::size_t request);

  const scan_plan& plan_;
  const table_file* file_ = nullptr;
  std::size_t row_group_ = 0;
  std::unique_ptr<detail::byte_source> bytes_;
  page_source pages_;
  std::string metadata_;
  std::vector<std::string_view> chunks_;
  std::deque<requested_column> columns_;

  std::string encoded_bounds_;
  std::unique_ptr<value_decoder> bounds_decoder_;
  value_converter bounds_converter_;
};

/// Whether a partition column has its folder's value in the first file: since that has no such
/// column itself, or one that is a copy by its statistics.
bool follows_its_folder(table& files, std::size_t column);

}  // namespace twinfold::parquet

// Writes Parquet with plain values in zstd. Row groups and pages end after so many rows or bytes,
// wherever the parts that brought them did, so the file is the same for any device and threads.
#pragma once
#include <deque>
#include <functional>

#include "core/threads.hpp"
#include "formats/parquet/written_column.hpp"

namespace twinfold::parquet {

class file_writer {
 public:
  using sink = std::function<void(std::string_view)>;

  /// With `threads`, which may be null, it compresses as many row groups at once as fit `scratch`.
  file_writer(const std::vector<detail::field>& fields, sink output, detail::thread_pool* threads,
              std::size_t scratch);

  /// Appends a batch to a part. Any thread may call.
  void encode(const detail::column_batch& batch, detail::byte_buffer& part) const;
  void write(std::string_view part);
  void finish();

 private:
  /// Some rows of a column, as `written_column::append` has them.
  struct plain_rows {
    std::string_view are_present;
    std::string_view values;
  };

  struct column_chunk {
    std::string are_present;
    std::string values;
    // Once it is compressed.
    std::string pages;
    std::size_t decompressed_size = 0;
    thrift_writer statistics;
  };

  struct row_group {
    std::vector<column_chunk> chunks;
    std::size_t rows = 0;
    std::size_t bytes = 0;
  };

  static plain_rows take_row(const written_column& column, plain_rows& from);
  void add_rows(std::vector<plain_rows>& columns, std::size_t rows);
  static void compress(const written_column& column, column_chunk& chunk);
  void write_held();
  void put(std::string_view bytes);

  std::vector<written_column> columns_;
  sink output_;
  detail::thread_pool alone_{1};
  detail::thread_pool& threads_;
  std::size_t most_held_;
  std::deque<row_group> held_;
  bool is_last_full_ = true;

  std::uint64_t size_ = 0;
  std::uint64_t rows_ = 0;
  std::size_t row_group_count_ = 0;
  std::string row_groups_;  // Their metadata.
};

}  // namespace twinfold::parquet

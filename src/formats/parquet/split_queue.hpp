// Hands out a rank's share of a table's rows in order, by guided self-scheduling: splits are whole
// row groups while much is left, and shrink towards the end, so that all workers finish together.
#pragma once
#include <atomic>
#include <mutex>
#include <optional>

#include "formats/parquet/table.hpp"

namespace twinfold::parquet {

/// Some rows of one row group.
struct split {
  std::size_t file = 0;
  std::size_t row_group = 0;
  std::uint64_t rows_before = 0;  ///< In the table, before the row group.
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool is_whole = false;
  std::uint64_t number = 0;  ///< Among the rank's splits.
};

class split_queue {
 public:
  /// `files` must last.
  split_queue(const table& files, std::size_t rank, std::size_t ranks);

  std::uint64_t rows() const { return end_ - begin_; }
  std::uint64_t rows_taken() const { return next_row_ - begin_; }
  /// Of all ranks.
  std::size_t row_groups() const { return row_groups_; }

  /// A split of `wanted` rows, unless that is 0. Any thread may call.
  std::optional<split> take(std::size_t workers, std::uint64_t wanted);

 private:
  std::uint64_t start_of_share(std::size_t rank, std::size_t ranks) const;

  const std::vector<table_file>& files_;
  const std::uint64_t total_;
  const std::uint64_t begin_;
  const std::uint64_t end_;
  std::size_t row_groups_ = 0;

  std::mutex mutex_;
  split last_;
  std::uint64_t taken_ = 0;
  std::atomic<std::uint64_t> next_row_ = begin_;
};

}  // namespace twinfold::parquet

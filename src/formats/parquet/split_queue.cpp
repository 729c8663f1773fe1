#include "formats/parquet/split_queue.hpp"

#include <algorithm>

namespace twinfold::parquet {
namespace {

// A smaller split would spend too much on the dictionaries and pages that it shares with others.
constexpr std::uint64_t fewest_rows_in_split = 128 << 10;
constexpr std::uint64_t most_rows_in_split = 2 << 20;

}  // namespace

split_queue::split_queue(const table& files, std::size_t rank, std::size_t ranks)
    : files_(files.files()),
      total_(files.rows().value()),
      begin_(start_of_share(rank, ranks)),
      end_(start_of_share(rank + 1, ranks)) {
  for (const table_file& file : files_) row_groups_ += file.row_groups.size();
}

// At the edge of a row group, unless that would make the shares uneven by over an eighth.
std::uint64_t split_queue::start_of_share(std::size_t rank, std::size_t ranks) const {
  const auto even = static_cast<std::uint64_t>(detail::uint128{total_} * rank / ranks);
  const table_file& file =
      *std::prev(std::ranges::upper_bound(files_, even, {}, &table_file::rows_before));
  for (std::uint64_t start = file.rows_before; const row_group_entry& group : file.row_groups) {
    const std::uint64_t end = start + group.rows;
    if (even < end) {
      const std::uint64_t distance = std::min(even - start, end - even);
      if (distance > total_ / ranks / 8) return even;
      return distance == even - start ? start : end;
    }
    start = end;
  }
  return even;
}

std::optional<split> split_queue::take(std::size_t workers, std::uint64_t wanted) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t row = next_row_;
  if (row == end_) return std::nullopt;
  std::uint64_t group_rows = 0;
  for (;; ++last_.row_group) {
    for (; last_.row_group == files_[last_.file].row_groups.size(); last_.row_group = 0)
      ++last_.file;
    group_rows = files_[last_.file].row_groups[last_.row_group].rows;
    if (row < last_.rows_before + group_rows) break;
    last_.rows_before += group_rows;
  }
  if (wanted == 0)
    wanted = std::clamp((end_ - row) / (2 * workers), fewest_rows_in_split, most_rows_in_split);
  const std::uint64_t left = std::min(last_.rows_before + group_rows, end_) - row;
  last_.begin = row - last_.rows_before;
  last_.end = last_.begin + (left <= wanted + wanted / 2 ? left : wanted);
  last_.is_whole = last_.end - last_.begin == group_rows;
  last_.number = taken_++;
  next_row_ = last_.rows_before + last_.end;
  return last_;
}

}  // namespace twinfold::parquet

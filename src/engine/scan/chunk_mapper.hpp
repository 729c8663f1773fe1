// Takes the rows of typed columns to a worker's sink or to the GPU, whatever source they are from.
#pragma once
#include <deque>
#include <map>
#include <mutex>

#include "engine/scan/frame_reader.hpp"
#include "engine/scan/split_source.hpp"
#include "formats/first_failure.hpp"

namespace twinfold::detail {

/// Some rows of a chunk.
struct chunk_slice {
  const column_chunk& chunk;
  std::size_t first;
  std::size_t rows;
  std::uint64_t table_row;  ///< Of the first.

  /// The order 0 is for failures that are not the input's.
  std::uint64_t order() const { return 1 + table_row; }
};

/// Any worker may call it.
class chunk_mapper {
 public:
  explicit chunk_mapper(const input_plan& plan) : columns_(plan) {}

  const frame_columns& columns() const { return columns_; }
  void prepare(std::size_t workers);
  first_failure& failure() { return failure_; }

  /// The most rows that `may_want` takes.
  static std::size_t batch_rows(const worker& self);
  /// As `column_sink::may_want`, for a chunk that has only the `tested` columns so far.
  bool may_want(const chunk_slice& slice, const std::vector<bool>& tested, worker& self);

  /// For a chunk on the host. Returns false where a row is bad, which goes to `failure`, or else is
  /// skipped.
  bool map_on_core(const chunk_slice& slice, worker& self);
  /// `on_host` is as for `gpu::mapper`.
  void map_on_gpu(const chunk_slice& slice, worker& self, gpu::mapper& gpu,
                  const std::function<bool()>& on_host);

  /// Throws the first failure, or else adds the rows that were skipped.
  void conclude(statistics& stats) const;

 private:
  bool map_columns(const chunk_slice& slice, cpu::column_sink& sink, worker& self);
  bool map_records(const chunk_slice& slice, worker& self);
  void skip_row(std::uint64_t table_row, const std::function<input_error()>& describe);

  const frame_columns columns_;
  const bool skips_bad_rows_ = columns_.plan().table.skip_bad_rows;
  std::deque<frame_reader> readers_;
  first_failure failure_;
  std::mutex gpu_mutex_;

  std::mutex skipped_mutex_;
  std::uint64_t skipped_rows_ = 0;
  std::map<std::uint64_t, std::string> first_skipped_;
};

}  // namespace twinfold::detail

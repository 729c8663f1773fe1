#pragma once
#include "query/gpu/device_rows.hpp"

namespace twinfold::gpu {

/// Adds batches to a GPU's groups, and keeps its buffers from one to the next.
class batch_update {
 public:
  enum class outcome { added, has_fault, is_unusual };

  /// `query` must last.
  batch_update(const detail::group_query& query, cudaStream_t on);

  /// The views are on the host. Unless the batch is added, or where this throws out_of_memory, no
  /// row of it counts. For the whole input, it may start `groups` afresh.
  outcome add(const detail::column_batch& batch, bool is_whole_input,
              std::unique_ptr<device_groups>& groups);

  /// Of the last batch.
  std::size_t rows_passed() const { return rows_passed_; }
  std::vector<detail::content_sample> samples() const;
  void free_buffers();

 private:
  struct survey;

  void select(device_rows& rows);
  void give_ids(device_rows& rows);
  const placed_query& place(device_rows& rows);
  survey take_survey(const device_rows& rows, bool looks_at_keys, std::size_t step,
                     const device_groups& groups);
  bool can_guess(const survey& found, const device_rows& rows) const;
  void sample(device_rows& rows, std::size_t first, std::size_t end);
  void update(device_rows& rows, const survey& found, device_groups& groups);

  const detail::group_query& query_;
  cudaStream_t stream_;
  /// The columns that are read as exact numbers, and which of those only need adding.
  std::vector<std::uint32_t> number_columns_;
  std::vector<bool> is_only_added_;
  bool only_adds_ = true;

  placed_arrays arrays_{stream_};
  std::optional<placed_query> placed_;
  std::vector<device_sample> samples_;
  device_array<detail::column_view> views_{stream_};
  device_array<word> findings_{stream_};
  device_array<std::uint32_t> ids_{stream_};
  device_array<std::uint32_t> winners_{stream_};
  std::vector<device_array<int128>> units_;  // By column.
  std::size_t rows_passed_ = 0;
};

}  // namespace twinfold::gpu

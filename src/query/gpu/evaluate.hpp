// A query's expressions on the device. Each thread runs all steps for its row, and stores only the
// computed columns, as exact cells or as texts that point into the batch.
#pragma once
#include "query/bind/group_query.hpp"
#include "query/gpu/placed_arrays.hpp"

namespace twinfold::gpu {

class device_expressions {
 public:
  /// `query` must last, and must not be only for the cores.
  device_expressions(const detail::group_query& query, cudaStream_t on);

  /// The query's batch for the input's, which lasts until the next call. The views of both are on
  /// the host. Nothing where a row has a fault or needs the host. Throws out_of_memory.
  std::optional<detail::column_batch> compute(const detail::column_batch& input);
  void free_buffers();

  struct target {
    expr::value* cells;
    std::uint32_t* validity;
  };

 private:
  void place_program();

  const detail::group_query& query_;
  cudaStream_t stream_;
  expr::register_program program_;
  placed_arrays arrays_{stream_};
  std::optional<detail::row_filter> filter_;
  side_data<expr::register_step> steps_;
  side_data<expr::value> constants_;

  std::vector<detail::column_view> views_;
  device_array<detail::column_view> placed_views_{stream_};
  device_array<target> targets_{stream_};
  device_array<expr::value> cells_{stream_};
  device_array<std::uint32_t> validity_{
      stream_};  // After a word that says whether the host must take over.
  device_array<char> printed_{stream_};
};

}  // namespace twinfold::gpu

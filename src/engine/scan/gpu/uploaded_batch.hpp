// Copies rows of a frame to the device.
#pragma once
#include <vector>

#include "columns/casts.hpp"
#include "core/gpu/runtime.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::gpu {

/// Holds the copies for the work that is queued on a stream while it lives.
class uploaded_batch {
 public:
  explicit uploaded_batch(cudaStream_t on) : stream_(on) {}

  detail::record_batch copy(detail::record_batch records);
  /// The views stay on the host.
  detail::column_batch copy(detail::column_batch batch);

 private:
  template <class T>
  const T* copy(const T* items, std::size_t count);
  detail::bitmap copy(detail::bitmap bits, std::size_t count);
  detail::column_view copy(detail::column_view column, std::size_t rows);

  cudaStream_t stream_;
  std::vector<device_array<char>> memory_;
  std::vector<detail::column_view> views_;
};

}  // namespace twinfold::gpu

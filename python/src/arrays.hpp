// Arrays come through DLPack. The package has made them contiguous, and has put those of one call
// on one device.
#pragma once
#include <nanobind/ndarray.h>

#include <cstdint>

#include "bindings.hpp"
#include "twinfold/core/executor.hpp"

namespace twinfold::python {

using input_tensor = nb::ndarray<nb::ro>;
using output_tensor = nb::ndarray<>;

/// The handle of the caller's CUDA stream, or nothing for arrays on the host.
using stream_handle = std::optional<std::uintptr_t>;

/// Makes an array's GPU the current one, while it lives.
class device_scope {
 public:
  device_scope(int device, stream_handle stream, bool checks);
  device_scope(const device_scope&) = delete;
  ~device_scope();

  /// On the host it has the threads that all calls on arrays share.
  executor on() const;

 private:
  int device_;
  int device_before_;
  stream_handle stream_;
  bool checks_;
};

/// Calls work(executor) where `array` lies, without the GIL.
auto run_where(const auto& array, stream_handle stream, bool checks, auto&& work) {
  return without_gil([&] {
    const device_scope scope(array.device_id(), stream, checks);
    return work(scope.on());
  });
}

}  // namespace twinfold::python

#include "arrays.hpp"

#include "core/gpu_support.hpp"

namespace twinfold::python {
namespace {

/// Never destroyed, since a daemon thread may be using it at exit.
const context& shared_context = *new context();

}  // namespace

device_scope::device_scope(int device, stream_handle stream, bool checks)
    : device_(device),
      device_before_(stream ? gpu::switch_device(device) : device),
      stream_(stream),
      checks_(checks) {}

device_scope::~device_scope() {
  try {
    if (device_before_ != device_) gpu::switch_device(device_before_);
  } catch (const device_error&) {  // NOLINT(bugprone-empty-catch): its next use will say so.
  }
}

executor device_scope::on() const {
  if (!stream_) return on_cpu(shared_context);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const executor gpu = on_gpu(reinterpret_cast<CUstream_st*>(*stream_));
  return checks_ ? gpu.checked() : gpu;
}

}  // namespace twinfold::python

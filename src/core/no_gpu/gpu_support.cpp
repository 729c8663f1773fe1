#include "core/gpu_support.hpp"

namespace twinfold::gpu {

constexpr const char* built_without_cuda = "this build was made without the CUDA toolkit";

std::shared_ptr<session> start_session(node_place /*place*/, std::size_t /*memory*/) {
  throw unusable(built_without_cuda);
}

void make_current(const session& /*gpu*/) { require_gpu(); }

void leave_session() {}

void require_gpu() { throw unusable(built_without_cuda); }

int switch_device(int /*index*/) { throw unusable(built_without_cuda); }

void wait_for(CUstream_st* /*stream*/) { require_gpu(); }

void copy_to_host(session& /*gpu*/, void* /*host*/, const void* /*device*/, std::size_t /*size*/) {
  require_gpu();
}

array_place place_of(CUstream_st* /*stream*/) { throw unusable(built_without_cuda); }

int device_of(const session& /*gpu*/) { throw unusable(built_without_cuda); }

void download_array(array_place /*from*/, void* /*host*/, const void* /*device*/,
                    std::size_t /*size*/) {
  require_gpu();
}

std::shared_ptr<const char> upload_array(array_place /*to*/, const void* /*host*/,
                                         std::size_t /*size*/) {
  throw unusable(built_without_cuda);
}

void wait_for_event(const void* /*handle*/) { require_gpu(); }

void find_gpus(device_list& devices) { devices.why_no_gpu = built_without_cuda; }

}  // namespace twinfold::gpu

// What code that knows nothing of CUDA may ask of it. `gpu/` or `no_gpu/` answers, as linked.
#pragma once
#include <memory>
#include <optional>
#include <string>

#include "twinfold/core/devices.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/core/executor.hpp"

namespace twinfold::gpu {

class session;

/// A process among those of its machine, which take its GPUs in turn.
struct node_place {
  std::size_t rank = 0;
  std::size_t ranks = 1;
  std::optional<int> device = {};  ///< In place of its turn's, where its data is on that one.
};

/// The GPU that has some arrays, and the stream whose earlier work may still be writing them.
struct array_place {
  int device = 0;
  CUstream_st* stream = nullptr;
};

/// Throws `unusable(why)` where there is no GPU to run on. `memory` is as in `context_options`.
std::shared_ptr<session> start_session(node_place place, std::size_t memory);

/// Has the calling thread use the session's device, and count its `device_array`s against the
/// session's limit.
void make_current(const session& gpu);

/// Frees the calling thread of its last session's limit, for work that belongs to no context.
void leave_session();

/// About what CUDA, and the pinned buffers of `threads` workers, take of the host's memory.
inline std::size_t host_memory_for(unsigned threads) {
  return (std::size_t{256} + std::size_t{4} * threads) << 20;
}

/// The GPU's memory is full. All that was there before the failed allocation is still good.
class out_of_memory : public device_error {
 public:
  using device_error::device_error;
};

/// Throws like `start_session`, for the calling thread's current device.
void require_gpu();

/// Makes a device the calling thread's current one, and returns the one that was. Throws likewise.
int switch_device(int index);

void wait_for(CUstream_st* stream);

/// The bytes that `copy_to_host` moves at a time.
inline constexpr std::size_t staging_size = 2 << 20;

/// Copies finished work through pinned memory. It takes many threads at once to fill the link.
void copy_to_host(session& gpu, void* host, const void* device, std::size_t size);

/// For a stream of the calling thread's current device.
array_place place_of(CUstream_st* on);
int device_of(const session& gpu);

// For arrays that belong to no session. Each waits for the copy.
void download_array(array_place from, void* host, const void* device, std::size_t size);
std::shared_ptr<const char> upload_array(array_place to, const void* host, std::size_t size);
/// `handle` points to a cudaEvent_t.
void wait_for_event(const void* handle);

/// Fills in `gpus` or `why_no_gpu`.
void find_gpus(device_list& devices);

inline device_error unusable(const std::string& why) {
  return {"no GPU can be used: " + why,
          "Run with --device cpu or auto. `twinfold devices` lists what was found."};
}

}  // namespace twinfold::gpu

// What code that knows nothing of CUDA may ask of it. `gpu/` or `no_gpu/` answers, as linked.
#pragma once
#include <memory>
#include <string>

#include "twinfold/core/devices.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/core/executor.hpp"

namespace twinfold::gpu {

class session;

/// Throws `unusable(why)` where there is no GPU to run on.
std::shared_ptr<session> start_session();

/// The same, for the calling thread's current device, which it leaves as it is.
void require_gpu();

void wait_for(CUstream_st* stream);

/// The bytes that `copy_to_host` moves at a time.
inline constexpr std::size_t staging_size = 2 << 20;

/// Copies finished work through pinned memory. It takes many threads at once to fill the link.
void copy_to_host(session& gpu, void* host, const void* device, std::size_t size);

/// Fills in `gpus` or `why_no_gpu`.
void find_gpus(device_list& devices);

inline device_error unusable(const std::string& why) {
  return {"no GPU can be used: " + why,
          "Run with --device cpu or auto. `twinfold devices` lists what was found."};
}

}  // namespace twinfold::gpu

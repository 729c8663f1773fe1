#include "core/gpu/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/fork_guard.hpp"
#include "core/gpu/kernel_image.hpp"
#include "core/gpu_support.hpp"

namespace twinfold::gpu {
namespace {

constexpr const char* started_before_fork =
    "CUDA had been started before this process was forked (spawn the process instead)";

detail::fork_guard runtime;
std::atomic<bool> was_found = false;

/// A parent that looked for a GPU in vain has started nothing.
bool is_inherited() { return was_found && !runtime.may_use(); }

void note_found() {
  runtime.may_use();
  was_found = true;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// NVIDIA's first driver for the CUDA release of this build.
constexpr int least_driver = CUDART_VERSION >= 13000 ? 580 : 525;

std::string explain(cudaError_t status) {
  cudaGetLastError();
  int driver = 0;
  switch (status) {
    case cudaSuccess: return "";
    case cudaErrorInsufficientDriver:
      if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return fmt::format("no NVIDIA driver is installed (this build needs {} or later)",
                           least_driver);
      return fmt::format(
          "the NVIDIA driver is too old: it supports CUDA {} but this build needs {} (install "
          "driver {} or later, or build with an older CUDA)",
          version_text(driver), version_text(CUDART_VERSION), least_driver);
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorCallRequiresNewerDriver:
      return fmt::format(
          "the NVIDIA driver is too old for this build's code (install one that supports CUDA {}, "
          "or build with this GPU's architecture in CUDAARCHS)",
          version_text(CUDART_VERSION));
    case cudaErrorSystemDriverMismatch:
      return "the NVIDIA driver's library and kernel module differ (restart after an update)";
    case cudaErrorNoDevice: return "the NVIDIA driver shows no GPU (see CUDA_VISIBLE_DEVICES)";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return "this build has no code for its architecture (see CMAKE_CUDA_ARCHITECTURES)";
    case cudaErrorMemoryAllocation: return "other programs have taken all its memory";
    case cudaErrorInitializationError:
      return "CUDA cannot start, as in a process that was forked after its parent had started it";
    default: return cudaGetErrorString(status);
  }
}

/// Why this thread's device cannot run jobs, or nothing.
std::string problem_running() {
  int device = 0;
  int has_pools = 0;
  cudaError_t status = find_kernel_image();
  if (status == cudaSuccess) status = cudaGetDevice(&device);
  if (status == cudaSuccess)
    status = cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device);
  if (status != cudaSuccess || has_pools != 0) return explain(status);
  return "it has no CUDA memory pools (on a virtual GPU, turn unified memory on for the machine; "
         "otherwise update the driver, or give --device cpu)";
}

/// Starts a device for this thread; returns why that failed, or nothing.
std::string problem_starting(int index) {
  if (is_inherited()) return started_before_fork;
  const cudaError_t status = cudaSetDevice(index);
  std::string problem = status == cudaSuccess ? problem_running() : explain(status);
  if (problem.empty()) note_found();
  return problem;
}

std::size_t count_devices() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? static_cast<std::size_t>(count) : 1;
}

int device_for(node_place place) {
  if (place.device) return *place.device;
  int device = static_cast<int>(place.rank % (place.ranks > 1 ? count_devices() : 1));
  // Where this fails, so does the start that follows, which says why.
  if (device == 0 && place.starts_from_current) cudaGetDevice(&device);
  return device;
}

}  // namespace

// Registering huge pages is several times faster than cudaMallocHost, which pins small ones.
pinned_memory::pinned_memory(std::size_t size) : pages_(size) {
  std::memset(pages_.data(), 0, size);  // Fault the pages in here, not under the driver's lock.
  check(cudaHostRegister(pages_.data(), size, cudaHostRegisterMapped), "pin host memory");
  registration_.reset(pages_.data());
  check(cudaHostGetDevicePointer(&on_device_, pages_.data(), 0), "pin host memory");
}

std::shared_ptr<pinned_memory> session::borrow_pinned(std::size_t size) {
  std::unique_ptr<pinned_memory> memory;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    memory = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!memory || memory->space().size() < size) memory = std::make_unique<pinned_memory>(size);
  return {memory.release(), [this](pinned_memory* returned) {
            const std::lock_guard lock(mutex_);
            idle_.emplace_back(returned);
          }};
}

void copy_to_host(session& gpu, void* host, const void* device, std::size_t size) {
  constexpr std::size_t too_short_to_stage = 64 << 10;
  if (size <= too_short_to_stage) return download(host, device, size, cudaStreamPerThread);
  std::shared_ptr<pinned_memory> staging;
  try {
    staging = gpu.borrow_pinned(staging_size);
  } catch (const out_of_memory&) {  // Even pinning takes some of the device's memory.
    return download(host, device, size, cudaStreamPerThread);
  }
  for (std::size_t done = 0; done < size; done += staging_size) {
    const std::size_t part = std::min(staging_size, size - done);
    download(staging->space().data(), static_cast<const char*>(device) + done, part,
             cudaStreamPerThread);
    std::memcpy(static_cast<char*>(host) + done, staging->space().data(), part);
  }
}

int device_of(const session& gpu) { return gpu.device(); }

std::shared_ptr<session> start_session(node_place place, std::size_t memory) {
  if (const std::string problem = problem_starting(device_for(place)); !problem.empty())
    throw unusable(problem);
  if (memory == 0) {
    std::size_t free = 0;
    check(cudaMemGetInfo(&free, &memory), "count its memory");
    memory = memory / 4 * 3 / detail::divide_up(place.ranks, count_devices());
  }
  return std::make_shared<session>(memory);
}

void make_current(const session& gpu) {
  check(cudaSetDevice(gpu.device()), "start");
  use_budget(gpu.budget());
}

void require_gpu() {
  if (is_inherited()) throw unusable(started_before_fork);
  if (was_found) return;
  if (const std::string problem = problem_running(); !problem.empty()) throw unusable(problem);
  note_found();
}

int switch_device(int index) {
  if (is_inherited()) throw unusable(started_before_fork);
  int before = 0;
  cudaError_t status = cudaGetDevice(&before);
  if (status == cudaSuccess && before != index) status = cudaSetDevice(index);
  if (status != cudaSuccess) throw unusable(explain(status));
  return before;
}

void find_gpus(device_list& devices) {
  int count = 0;
  devices.why_no_gpu = is_inherited() ? started_before_fork : explain(cudaGetDeviceCount(&count));
  devices.gpus.resize(static_cast<std::size_t>(count));
  // Backwards, which leaves this thread on the device that jobs use.
  for (int index = count - 1; index >= 0; --index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe itself");
    devices.gpus[static_cast<std::size_t>(index)] = {
        .name = properties.name,
        .architecture = fmt::format("sm_{}{}", properties.major, properties.minor),
        .memory_bytes = properties.totalGlobalMem,
        .problem = problem_starting(index),
    };
  }
}

}  // namespace twinfold::gpu

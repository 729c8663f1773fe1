#pragma once
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/gpu/runtime.hpp"
#include "core/memory.hpp"

namespace twinfold::gpu {

/// Host memory that the GPU reaches directly.
class pinned_memory {
 public:
  explicit pinned_memory(std::size_t size);

  std::span<char> space() const { return {pages_.data(), pages_.size()}; }
  /// Its address in a kernel.
  void* on_device() const { return on_device_; }

 private:
  detail::mapped_pages pages_;
  std::unique_ptr<void, destroy_with<cudaHostUnregister>> registration_;
  void* on_device_ = nullptr;
};

/// A started GPU. It keeps its pinned and device memory from run to run, since getting them is
/// slow.
class session {
 public:
  /// For the calling thread's device, of whose memory it may use `limit` bytes.
  explicit session(std::size_t limit) : budget_(std::make_shared<device_budget>(limit)) {}

  int device() const { return hold_.device(); }
  const std::shared_ptr<device_budget>& budget() const { return budget_; }

  /// At least `size` bytes, which come back to the session when the last owner lets go.
  std::shared_ptr<pinned_memory> borrow_pinned(std::size_t size);

 private:
  memory_hold hold_;
  std::shared_ptr<device_budget> budget_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<pinned_memory>> idle_;
};

}  // namespace twinfold::gpu

#pragma once
#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/memory.hpp"
#include "core/temporary_file.hpp"
#include "engine/run_scope.hpp"

namespace twinfold::detail {

/// Scratch memory that only grows. A vector may be read and written past its end.
class word_buffer {
 public:
  /// Loses its contents where it must grow.
  std::span<word> room_for(std::size_t words);

 private:
  mapped_pages pages_;
};

/// Words in memory, or else in a file.
struct stored_block {
  const word* data = nullptr;
  std::size_t size = 0;
  const temporary_file* file = nullptr;
  std::uint64_t offset = 0;  ///< In words.

  stored_block() = default;
  stored_block(std::span<const word> words) : data(words.data()), size(words.size()) {}

  stored_block part(std::size_t first, std::size_t count) const;
  /// For a block in memory.
  std::span<const word> words() const { return {data, size}; }
  /// The same for any, which may use `buffer`.
  std::span<const word> load(word_buffer& buffer) const;
  /// For a block on disk.
  void read(word* into) const {
    file->read(offset * sizeof(word), as_writable_bytes(std::span(into, size)));
  }
};

/// The words of each of `blocks`, all at once. Those on disk are read into `buffer`.
std::vector<std::span<const word>> load_all(std::span<const stored_block> blocks,
                                            word_buffer& buffer);

/// Owns blocks, which any thread may add.
class block_store {
 public:
  explicit block_store(const run_scope& scope) : scope_(scope.alone()), claim_(scope.budget()) {}

  /// Memory for a block that the caller fills, or null where the budget has no room.
  word* try_allocate(std::size_t words);
  stored_block spill(std::span<const word> words);
  /// A copy: in memory where there is room, and otherwise on disk.
  stored_block keep(std::span<const word> words);
  /// Whether `block` is in one of its files.
  bool has(const stored_block& block);

 private:
  run_scope scope_;
  std::mutex mutex_;
  memory_claim claim_;
  std::vector<mapped_pages> pages_;
  // A file takes one write at a time.
  std::array<std::optional<temporary_file>, 16> files_;
  std::array<bool, 16> is_busy_{};
  std::size_t waits_ = 0;
};

}  // namespace twinfold::detail

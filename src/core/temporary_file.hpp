#pragma once
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/descriptor.hpp"

namespace twinfold::detail {

/// `chosen`, or where that is empty TMPDIR or /tmp.
std::string temporary_folder(const std::string& chosen);

/// A file with no name, which only its owner may read and which is gone however the process ends.
/// Any thread may call it. All calls throw output_error.
class temporary_file {
 public:
  explicit temporary_file(std::string folder);

  /// Returns the offset.
  std::uint64_t append(std::span<const std::byte> bytes);
  void read(std::uint64_t offset, std::span<std::byte> into) const;

  /// All of it and a page of zeros, to be read. That lasts when the file has ended.
  std::shared_ptr<char> map();

 private:
  [[noreturn]] void throw_failure(const char* action) const;

  std::string folder_;
  descriptor file_;
  std::atomic<std::uint64_t> size_ = 0;
};

/// Stops counting the pages of a mapped file from `begin` to `end` as resident. They can still be
/// read.
void put_back_pages(const void* begin, const void* end);

}  // namespace twinfold::detail

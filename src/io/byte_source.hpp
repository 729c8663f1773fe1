#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::detail {

/// The name that messages give a source.
std::string display_name(const source& origin);

/// A source's size, or nothing for a pipe. Throws input_error for a folder or an absent file.
std::optional<std::uint64_t> probe_size(const source& origin);

/// An open source. Its calls throw input_error where the system refuses.
class byte_source {
 public:
  explicit byte_source(const source& origin);

  const std::string& name() const { return name_; }
  /// Nothing for a pipe.
  std::optional<std::uint64_t> size() const { return size_; }

  /// The first `count` bytes, or all where there are fewer. A pipe's are kept for `read`.
  std::string_view head(std::size_t count);

  /// Fills `into`, and returns less than its size only at the end. Any thread may read any part
  /// of a source with a size; a pipe must be read in order, by one at a time.
  std::size_t read(std::uint64_t offset, std::span<char> into);

 private:
  std::size_t read_descriptor(std::uint64_t offset, std::span<char> into);

  std::string name_;
  std::optional<std::string_view> memory_;
  descriptor file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t start_ = 0;  // Standard input may be a file that something has begun to read.
  std::string head_;
  std::uint64_t pipe_position_ = 0;
  bool pipe_ended_ = false;
};

}  // namespace twinfold::detail

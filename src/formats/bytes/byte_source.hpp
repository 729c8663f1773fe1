#pragma once
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"
#include "core/memory_budget.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::detail {

bool is_standard_input(const source& origin);

/// The name that messages give a source.
std::string display_name(const source& origin);

/// A source's size, or nothing for a pipe. Throws input_error for a folder or an absent file.
std::optional<std::uint64_t> probe_size(const source& origin);

class byte_filter;

/// What the streams of one run may take between them.
struct stream_means {
  stream_means(memory_budget& memory, unsigned workers)
      : budget(memory),
        threads(workers),
        spare_threads(workers > 1 ? static_cast<int>(workers) : 0) {}

  memory_budget& budget;
  const unsigned threads;
  /// To decompress on. They are beside the workers, since those then mostly wait.
  std::atomic<int> spare_threads;
  std::atomic<std::size_t> largest_window = 0;
};

/// An open source. A file or memory has a size, and any thread may read any part of it. A pipe or
/// a filter is a stream, which one thread at a time reads in order. All calls throw input_error.
class byte_source {
 public:
  /// How far a stream may be read again, and the most that `tail` gives.
  static constexpr std::size_t kept_size = 4096;

  explicit byte_source(const source& origin);
  explicit byte_source(std::unique_ptr<byte_filter> filter);
  ~byte_source();

  const std::string& name() const { return name_; }
  /// Nothing for a stream.
  std::optional<std::uint64_t> size() const { return size_; }
  /// For a source with a size: leaves out all after `size`.
  void shorten(std::uint64_t size) { size_ = size; }

  /// The `count` bytes from `offset` on, or all where there are fewer. They last until the next
  /// call. A stream's are kept for `read`, as are all before them that have not been forgotten.
  std::string_view peek(std::uint64_t offset, std::size_t count);
  std::string_view head(std::size_t count) { return peek(0, count); }
  /// Frees what `peek` has kept before `offset`. A stream cannot give that again.
  void forget_before(std::uint64_t offset);

  /// Fills `into`, and returns less than its size only at the end. A stream that fails ends there,
  /// so that the rows before the fault still count; then call `throw_if_cut_short`.
  std::size_t read(std::uint64_t offset, std::span<char> into);
  bool is_cut_short() const { return failure_ != nullptr; }
  void throw_if_cut_short() const;

  /// The last bytes. A stream must have been read to its end.
  std::string tail();

  /// How much of the file, pipe or memory beneath all filters lies before `offset`, roughly.
  std::uint64_t stored_offset(std::uint64_t offset) const;

  /// For the rest of a stream. Throws where its decoder needs too much of the memory.
  void lend(const std::shared_ptr<stream_means>& means);
  /// What the user should hear of a stream that has been read to its end, if anything.
  std::string remark();

  /// Damage to an archive may come out as bad rows long before its checksum is met. This reads on,
  /// for about a second at most, and throws for any that it finds.
  void look_for_damage();

 private:
  std::size_t read_file(std::uint64_t offset, std::span<char> into) const;
  std::size_t read_stream(std::span<char> into);
  std::size_t read_pipe(std::span<char> into) const;

  std::string name_;
  std::optional<std::string_view> memory_;
  descriptor file_;
  std::unique_ptr<byte_filter> filter_;
  std::optional<std::uint64_t> size_;
  std::uint64_t start_ = 0;  // Standard input may be a file that something has begun to read.

  std::string kept_;  // What was peeked at, and once a stream is read past that, its latest bytes.
  std::uint64_t kept_offset_ = 0;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

/// A source that owns its bytes.
std::shared_ptr<byte_source> holding(std::string bytes, const std::string& name);

/// All that `bytes` holds, which has not been read past its head.
std::string read_all(byte_source& bytes);

/// Makes a stream of bytes out of another source.
class byte_filter {
 public:
  explicit byte_filter(std::shared_ptr<byte_source> inner, std::uint64_t offset = 0)
      : inner_(std::move(inner)), offset_(offset) {}
  virtual ~byte_filter() = default;

  /// Writes at least one byte, unless the stream has ended.
  virtual std::size_t produce(std::span<char> into) = 0;
  virtual bool has_checksum() const { return false; }
  // As for `byte_source`.
  virtual void lend(const std::shared_ptr<stream_means>& means) { inner_->lend(means); }
  virtual std::string remark() { return inner_->remark(); }

  byte_source& inner() const { return *inner_; }
  std::uint64_t inner_offset() const { return offset_; }

 protected:
  /// What has been fetched and not yet consumed.
  std::string_view input() const { return std::string_view(input_).substr(consumed_); }
  void consume(std::size_t count) { consumed_ += count; }
  /// Adds to `input`, and returns false at the end.
  bool fetch();

 private:
  std::shared_ptr<byte_source> inner_;
  std::atomic<std::uint64_t> offset_;  // Another thread may ask how far it is.
  std::string input_;
  std::size_t consumed_ = 0;
};

}  // namespace twinfold::detail

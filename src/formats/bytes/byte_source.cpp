#include "formats/bytes/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "core/interruption.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr int pipe_capacity = 1 << 20;  // The most that Linux grants an ordinary user.
constexpr std::size_t fetch_size = 128 << 10;
constexpr std::size_t least_forgotten = 2 << 20;
constexpr std::size_t most_regrown = 8 << 20;  // Growing a buffer holds it twice.
constexpr std::size_t most_checked = 256 << 20;

[[noreturn]] void throw_unreadable(const std::string& name, int code) {
  const char* remedy = code == ENOENT   ? "Check the file's name and the current folder."
                       : code == EISDIR ? "Name a file, and not a folder."
                       : code == EACCES ? "Check its permissions."
                                        : "Check the file and the disk that it is on.";
  throw input_error({name}, "cannot be read: " + system_message(code), remedy);
}

[[noreturn]] void throw_read_twice(const std::string& name) {
  throw input_error({name}, "a pipe can be read only once", "Save its data to a file first.");
}

/// A FIFO waits here for its writer, and a signal may end the wait.
int open_to_read(const std::string& path) {
  for (;;) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file >= 0 || errno != EINTR) return file;
    interruption_scope::poll_now();
  }
}

}  // namespace

bool is_standard_input(const source& origin) { return !origin.data() && origin.name() == "-"; }

std::string display_name(const source& origin) {
  return is_standard_input(origin) ? "<stdin>" : origin.name();
}

std::optional<std::uint64_t> probe_size(const source& origin) {
  if (origin.data()) return origin.data()->size();
  if (column_source_of(origin) != nullptr) return std::nullopt;
  struct stat status {};
  const bool standard = is_standard_input(origin);
  if ((standard ? fstat(STDIN_FILENO, &status) : stat(origin.name().c_str(), &status)) != 0)
    throw_unreadable(display_name(origin), errno);
  if (S_ISDIR(status.st_mode)) throw_unreadable(display_name(origin), EISDIR);
  // Files in /proc and /sys take no blocks, and their sizes mean nothing.
  if (!S_ISREG(status.st_mode) || (status.st_blocks == 0 && status.st_size <= 65536))
    return std::nullopt;
  const off_t consumed = standard ? std::max(off_t{0}, lseek(STDIN_FILENO, 0, SEEK_CUR)) : 0;
  return static_cast<std::uint64_t>(std::max(off_t{0}, status.st_size - consumed));
}

byte_source::byte_source(const source& origin)
    : name_(display_name(origin)), memory_(origin.data()), size_(probe_size(origin)) {
  if (memory_) return;
  file_ = descriptor(is_standard_input(origin) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open_to_read(name_));
  if (!file_) throw_unreadable(name_, errno);
  if (size_)
    start_ = static_cast<std::uint64_t>(std::max(off_t{0}, lseek(file_.get(), 0, SEEK_CUR)));
  else
    fcntl(file_.get(), F_SETPIPE_SZ, pipe_capacity);  // Only a hint.
}

byte_source::byte_source(std::unique_ptr<byte_filter> filter)
    : name_(filter->inner().name()), filter_(std::move(filter)) {}

byte_source::~byte_source() = default;

std::string_view byte_source::peek(std::uint64_t offset, std::size_t count) {
  if (size_) {
    offset = std::min(offset, *size_);
    count = std::min(count, *size_ - offset);
  }
  if (memory_) return memory_->substr(offset, count);
  if (size_ && (offset < kept_offset_ || offset > kept_offset_ + kept_.size())) {
    kept_.clear();
    kept_offset_ = offset;
  }
  if (offset < kept_offset_) throw_read_twice(name_);
  const std::size_t start = offset - kept_offset_;
  const std::size_t end = start + count;
  // With room for the next look, which is often a row further on.
  if (end > kept_.capacity() && (size_ || end > most_regrown)) kept_.reserve(end + end / 16);
  // In steps, since the stream may be far shorter than what is asked for.
  while (kept_.size() < end && !has_ended_) {
    const std::size_t held = kept_.size();
    kept_.resize(size_ ? end : std::min(end, 2 * held + kept_size));
    const std::span<char> rest = std::span(kept_).subspan(held);
    kept_.resize(held + (size_ ? read_file(kept_offset_ + held, rest) : read_stream(rest)));
  }
  if (kept_.size() < end) throw_if_cut_short();
  return std::string_view(kept_).substr(std::min(start, kept_.size()), count);
}

void byte_source::forget_before(std::uint64_t offset) {
  // Seldom, since the rest must move. `tail` may need the last of it.
  if (memory_ || offset < kept_offset_ + least_forgotten) return;
  const std::size_t count = std::min(offset - kept_offset_, kept_.size());
  const std::size_t forgotten = count - std::min(count, kept_size);
  kept_.erase(0, forgotten);
  kept_offset_ += forgotten;
}

std::size_t byte_source::read(std::uint64_t offset, std::span<char> into) {
  if (size_) into = into.first(std::min(into.size(), *size_ - std::min(offset, *size_)));
  if (offset < kept_offset_ && !size_) throw_read_twice(name_);
  const std::string_view held = memory_.value_or(kept_);
  const std::uint64_t start = offset < kept_offset_ ? held.size() : offset - kept_offset_;
  const std::size_t copied = start < held.size() ? held.copy(into.data(), into.size(), start) : 0;
  into = into.subspan(copied);
  if (into.empty()) return copied;
  if (size_) return copied + read_file(offset + copied, into);

  const std::span<const char> fresh = into.first(read_stream(into));
  if (fresh.empty()) return copied;
  const std::uint64_t end = kept_offset_ + kept_.size() + fresh.size();
  const std::span<const char> latest = fresh.last(std::min(fresh.size(), kept_size));
  kept_.erase(0, kept_.size() - std::min(kept_.size(), kept_size - latest.size()));
  kept_.append(latest.data(), latest.size());
  kept_offset_ = end - kept_.size();
  return copied + fresh.size();
}

void byte_source::throw_if_cut_short() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::string byte_source::tail() {
  const std::uint64_t end = size_.value_or(kept_offset_ + kept_.size());
  std::string last(std::min(end, kept_size), '\0');
  read(end - last.size(), last);
  return last;
}

std::uint64_t byte_source::stored_offset(std::uint64_t offset) const {
  return filter_ ? filter_->inner().stored_offset(filter_->inner_offset()) : offset;
}

void byte_source::lend(const std::shared_ptr<stream_means>& means) {
  if (filter_) filter_->lend(means);
}

std::string byte_source::remark() { return filter_ ? filter_->remark() : ""; }

void byte_source::look_for_damage() {
  if (!filter_) return;
  if (!filter_->has_checksum()) return filter_->inner().look_for_damage();
  std::vector<char> ignored(fetch_size);
  for (std::size_t checked = 0; checked < most_checked && !has_ended_;)
    checked += read(kept_offset_ + kept_.size(), ignored);
  throw_if_cut_short();
}

std::size_t byte_source::read_file(std::uint64_t offset, std::span<char> into) const {
  for (std::size_t filled = 0; filled < into.size();) {
    const ssize_t got = pread(file_.get(), into.data() + filled, into.size() - filled,
                              static_cast<off_t>(start_ + offset + filled));
    if (got == 0)
      throw input_error({name_}, "the file shrank while it was being read",
                        "Run again once nothing else is writing to it.");
    if (got < 0 && errno != EINTR) throw_unreadable(name_, errno);
    if (got > 0) filled += static_cast<std::size_t>(got);
  }
  return into.size();
}

std::size_t byte_source::read_stream(std::span<char> into) {
  std::size_t filled = 0;
  try {
    while (filled < into.size() && !has_ended_) {
      const std::span<char> rest = into.subspan(filled);
      const std::size_t got = filter_ ? filter_->produce(rest) : read_pipe(rest);
      filled += got;
      has_ended_ = got == 0;
    }
  } catch (const input_error&) {
    failure_ = std::current_exception();
    has_ended_ = true;
  }
  return filled;
}

std::size_t byte_source::read_pipe(std::span<char> into) const {
  for (;;) {
    const ssize_t got = ::read(file_.get(), into.data(), into.size());
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR) throw_unreadable(name_, errno);
    interruption_scope::poll_now();
  }
}

std::shared_ptr<byte_source> holding(std::string bytes, const std::string& name) {
  struct holder {
    std::string bytes;
    std::optional<byte_source> opened = {};
  };
  const auto held = std::make_shared<holder>();
  held->bytes = std::move(bytes);
  return {held, &held->opened.emplace(source::memory(held->bytes, name))};
}

std::string read_all(byte_source& bytes) {
  std::string all;
  std::size_t held = 0;
  while (held == all.size()) {
    all.resize(held + std::max(held / 4, bytes.size().value_or(0) + fetch_size));
    held += bytes.read(held, std::span(all).subspan(held));
  }
  all.resize(held);
  bytes.throw_if_cut_short();
  return all;
}

bool byte_filter::fetch() {
  input_.erase(0, std::exchange(consumed_, 0));
  const std::size_t held = input_.size();
  input_.resize(held + std::max(held, fetch_size));  // So a filter that holds on takes linear time.
  input_.resize(held + inner_->read(offset_, std::span(input_).subspan(held)));
  offset_ += input_.size() - held;
  if (input_.size() == held) inner_->throw_if_cut_short();
  return input_.size() != held;
}

}  // namespace twinfold::detail

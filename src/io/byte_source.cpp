#include "io/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr int pipe_capacity = 1 << 20;  // The most that Linux grants an ordinary user.

bool is_standard_input(const source& origin) { return !origin.data() && origin.name() == "-"; }

[[noreturn]] void throw_unreadable(const std::string& name, int code) {
  const char* remedy = code == ENOENT   ? "Check the file's name and the current folder."
                       : code == EISDIR ? "Name the files inside it, as in folder/*.csv."
                       : code == EACCES ? "Check its permissions."
                                        : "Check the file and the disk that it is on.";
  throw input_error({name}, "cannot be read: " + system_message(code), remedy);
}

}  // namespace

std::string display_name(const source& origin) {
  return is_standard_input(origin) ? "<stdin>" : origin.name();
}

std::optional<std::uint64_t> probe_size(const source& origin) {
  if (origin.data()) return origin.data()->size();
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
                                               : open(name_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file_) throw_unreadable(name_, errno);
  if (size_)
    start_ = static_cast<std::uint64_t>(std::max(off_t{0}, lseek(file_.get(), 0, SEEK_CUR)));
  else
    fcntl(file_.get(), F_SETPIPE_SZ, pipe_capacity);  // Only a hint.
}

std::string_view byte_source::head(std::size_t count) {
  if (memory_) return memory_->substr(0, count);
  count = std::min(count, size_.value_or(count));
  if (const std::size_t held = head_.size(); held < count && !pipe_ended_) {
    head_.resize(count);
    head_.resize(held + read_descriptor(held, std::span(head_).subspan(held)));
  }
  return std::string_view(head_).substr(0, count);
}

std::size_t byte_source::read(std::uint64_t offset, std::span<char> into) {
  const std::string_view held = memory_.value_or(head_);
  const std::size_t copied = offset < held.size() ? held.copy(into.data(), into.size(), offset) : 0;
  if (memory_ || copied == into.size()) return copied;
  return copied + read_descriptor(offset + copied, into.subspan(copied));
}

std::size_t byte_source::read_descriptor(std::uint64_t offset, std::span<char> into) {
  if (!size_ && offset != pipe_position_)
    throw input_error({name_}, "a pipe can be read only once", "Save its data to a file first.");
  std::size_t filled = 0;
  while (filled < into.size() && !pipe_ended_) {
    const std::span<char> rest = into.subspan(filled);
    const ssize_t got = size_ ? pread(file_.get(), rest.data(), rest.size(),
                                      static_cast<off_t>(start_ + offset + filled))
                              : ::read(file_.get(), rest.data(), rest.size());
    if (got > 0)
      filled += static_cast<std::size_t>(got);
    else if (got < 0 && errno != EINTR)
      throw_unreadable(name_, errno);
    else if (got == 0 && size_)
      throw input_error({name_}, "the file shrank while it was being read",
                        "Run again once nothing else is writing to it.");
    else if (got == 0)
      pipe_ended_ = true;
  }
  if (!size_) pipe_position_ += filled;
  return filled;
}

}  // namespace twinfold::detail

#include "formats/bytes/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;

bool is_standard_output(const struct stat& status) {
  struct stat standard {};
  return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status.st_dev &&
         standard.st_ino == status.st_ino;
}

}  // namespace

output_file::output_file(const std::string& path) : name_(path) {
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (path == "-" || (exists && is_standard_output(status))) {
    name_ = "standard output";
    file_ = descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(status.st_mode)) {
    file_ = descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (exists ? access(path.c_str(), W_OK) == 0 : !path.empty()) {
    open_replacement();
    if (file_ && exists) fchmod(file_.get(), status.st_mode & ALLPERMS);
  }
  if (!file_) throw_failure();
}

// A file with no name leaves nothing behind, however the process ends. Not all file systems
// offer one.
void output_file::open_replacement() {
  std::error_code failure;
  const fs::path target = fs::weakly_canonical(fs::absolute(name_), failure);  // Follows links.
  errno = failure.value();
  if (failure) return;
  target_ = target;
  if (access("/proc/self/fd", F_OK) == 0)
    file_ = descriptor(
        open(target.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode));
  if (file_) return;
  temporary_.emplace(target.parent_path());
  file_ =
      descriptor(open(temporary_->path(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, new_file_mode));
}

bool output_file::is_terminal() const { return isatty(file_.get()) == 1; }

void output_file::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file_.get(), text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_failure();
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void output_file::commit() {
  if (!target_.empty() && !temporary_) {
    temporary_.emplace(fs::path(target_).parent_path());
    const std::string handle = fmt::format("/proc/self/fd/{}", file_.get());
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, temporary_->path(), AT_SYMLINK_FOLLOW) != 0)
      throw_failure();
  }
  if (!file_.close()) throw_failure();
  if (!target_.empty() && rename(temporary_->path(), target_.c_str()) != 0) throw_failure();
  temporary_.reset();
}

void output_file::throw_failure() const {
  const int code = errno;
  throw output_error(fmt::format("cannot write {}: {}", printable(name_), system_message(code)),
                     code == ENOSPC || code == EDQUOT || code == EFBIG
                         ? "Free some space, or write to another disk."
                         : "Check that it is a file in a folder that you may write to.");
}

}  // namespace twinfold::detail

#include "formats/bytes/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <vector>

#include "core/interruption.hpp"
#include "core/temporary_file.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

namespace fs = std::filesystem;

constexpr mode_t new_file_mode = 0666;
constexpr mode_t private_mode = 0600;

bool is_open_as(int stream, const struct stat& status) {
  struct stat opened {};
  return fstat(stream, &opened) == 0 && opened.st_dev == status.st_dev &&
         opened.st_ino == status.st_ino;
}

/// The descriptor that a path like /dev/fd/3 names. Opening it anew would lose its offset.
std::optional<int> descriptor_named(const fs::path& path) {
  std::error_code ignored;
  const std::string name = path.filename();
  int number = 0;
  const auto [end, failure] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (failure != std::errc{} || end != name.data() + name.size() ||
      !fs::equivalent(path.parent_path(), "/proc/self/fd", ignored))
    return std::nullopt;
  return number;
}

/// Where the links from `path` lead, whether or not a file is there yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code failure;
  path = fs::absolute(path, failure);
  for (int i = 0; i < most_links && !descriptor_named(path); ++i) {
    const fs::path next = fs::read_symlink(path, failure);
    if (failure) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// Only root may give a file away, but its owner may still keep the group.
void copy_owner_and_mode(int file, const struct stat& old) {
  if (fchown(file, old.st_uid, old.st_gid) != 0) std::ignore = fchown(file, ~uid_t{0}, old.st_gid);
  fchmod(file, old.st_mode & ALLPERMS);
}

/// Some file systems have nothing to sync.
bool sync_file(int file) { return fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP; }

}  // namespace

output_file::output_file(const std::string& path) : name_(path) {
  struct stat status {};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT && path != "-") throw_failure();
  const fs::path target = follow_links(path);
  std::optional<int> stream = descriptor_named(target);
  if (path == "-" || (!stream && exists && is_open_as(STDOUT_FILENO, status)))
    stream = STDOUT_FILENO;
  if (!stream && exists && is_open_as(STDERR_FILENO, status)) stream = STDERR_FILENO;

  if (stream) {
    if (stream == STDOUT_FILENO) name_ = "standard output";
    file_ = descriptor(fcntl(*stream, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(status.st_mode)) {
    while (!(file_ = descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC))) && errno == EINTR)
      interruption_scope::poll_now();
  } else if (path.empty()) {
    errno = ENOENT;
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    target_ = target;
    open_draft(target.parent_path(), exists ? private_mode : new_file_mode);
    if (file_ && exists) copy_owner_and_mode(file_.get(), status);
    // A file that is mounted into a container may lie in a folder that takes no others.
    can_rename_ = file_ || !exists || (errno != EROFS && errno != EACCES && errno != EPERM);
    if (!can_rename_) open_draft(temporary_folder(""), private_mode);
  }
  if (!file_) throw_failure();
}

// A file with no name leaves nothing behind, however the process ends. Not all file systems
// offer one.
void output_file::open_draft(const std::string& folder, mode_t mode) {
  temporary_.reset();
  if (access("/proc/self/fd", F_OK) == 0)
    file_ = descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  if (file_) return;
  temporary_.emplace(folder);
  file_ = descriptor(open(temporary_->path(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
}

bool output_file::is_terminal() const { return isatty(file_.get()) == 1; }

void output_file::write(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file_.get(), text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_failure();
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void output_file::sync() {
  if (!target_.empty() && !sync_file(file_.get())) throw_failure();
}

void output_file::commit() {
  if (!target_.empty() && !(can_rename_ && rename_draft())) copy_draft();
  if (!file_.close()) throw_failure();
  temporary_.reset();
}

bool output_file::rename_draft() {
  // Or a crash could leave the name on a file whose data is not on the disk.
  sync();
  if (!temporary_) {
    temporary_.emplace(fs::path(target_).parent_path());
    const std::string handle = fmt::format("/proc/self/fd/{}", file_.get());
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, temporary_->path(), AT_SYMLINK_FOLLOW) != 0)
      throw_failure();
  }
  if (rename(temporary_->path(), target_.c_str()) == 0) return true;
  // The target is a mount point, or another's file in a folder like /tmp.
  if (errno != EBUSY && errno != EXDEV && errno != EPERM) throw_failure();
  return false;
}

void output_file::copy_draft() {
  const descriptor draft =
      std::exchange(file_, descriptor(open(target_.c_str(), O_WRONLY | O_CLOEXEC)));
  const off_t size = file_ ? lseek(draft.get(), 0, SEEK_END) : -1;
  // Room is taken first, so that a full disk leaves the old contents.
  if (size < 0 || (fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
                   (errno == ENOSPC || errno == EDQUOT)))
    throw_failure();
  std::vector<char> block(1 << 20);
  for (off_t done = 0; done < size;) {
    const ssize_t got = pread(draft.get(), block.data(), block.size(), done);
    if (got <= 0) throw_failure();
    write({block.data(), static_cast<std::size_t>(got)});
    done += got;
  }
  if (ftruncate(file_.get(), size) != 0 || !sync_file(file_.get())) throw_failure();
}

void output_file::throw_failure() const {
  const int code = errno;
  throw output_error(fmt::format("cannot write {}: {}", printable(name_), system_message(code)),
                     code == ENOSPC || code == EDQUOT || code == EFBIG
                         ? "Free some space, or write to another disk."
                         : "Check that it is a file in a folder that you may write to.");
}

}  // namespace twinfold::detail

#include "core/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

std::string temporary_folder(const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  const char* usual = std::getenv("TMPDIR");
  return usual != nullptr && *usual != '\0' ? usual : "/tmp";
}

temporary_file::temporary_file(std::string folder)
    : folder_(std::move(folder)),
      file_(open(folder_.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
  if (file_) return;
  // Not all file systems have unnamed files. This one has a name only while it is empty.
  std::string name = folder_ + "/.twinfold-XXXXXX";
  file_ = descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file_) throw_failure("make");
  unlink(name.c_str());
}

std::uint64_t temporary_file::append(std::span<const std::byte> bytes) {
  const std::uint64_t start = size_.fetch_add(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written = pwrite(file_.get(), bytes.data() + done, bytes.size() - done,
                                   static_cast<off_t>(start + done));
    if (written < 0 && errno != EINTR) throw_failure("write");
    if (written > 0) done += static_cast<std::size_t>(written);
  }
  return start;
}

void temporary_file::read(std::uint64_t offset, std::span<std::byte> into) const {
  for (std::size_t done = 0; done < into.size();) {
    const ssize_t got = pread(file_.get(), into.data() + done, into.size() - done,
                              static_cast<off_t>(offset + done));
    if (got == 0) errno = EIO;
    if (got <= 0 && errno != EINTR) throw_failure("read");
    if (got > 0) done += static_cast<std::size_t>(got);
  }
}

std::shared_ptr<char> temporary_file::map() {
  append(std::array<std::byte, 4096>{});
  const std::size_t size = size_;
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file_.get(), 0);
  if (start == MAP_FAILED) throw_failure("map");
  return {static_cast<char*>(start), [size](char* mapping) { munmap(mapping, size); }};
}

void temporary_file::throw_failure(const char* action) const {
  const int code = errno;
  throw output_error(fmt::format("cannot {} a temporary file in {}: {}", action, printable(folder_),
                                 system_message(code)),
                     code == ENOSPC || code == EDQUOT || code == EFBIG
                         ? "Free some space, give --temp-dir on a larger disk, or raise --memory."
                         : "Give --temp-dir a folder that you may write to.");
}

void put_back_pages(const void* begin, const void* end) {
  static const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const char* first =
      static_cast<const char*>(begin) - reinterpret_cast<std::uintptr_t>(begin) % page;
  madvise(const_cast<char*>(first), static_cast<std::size_t>(static_cast<const char*>(end) - first),
          MADV_DONTNEED);
}

}  // namespace twinfold::detail

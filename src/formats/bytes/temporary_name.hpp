#pragma once
#include <atomic>
#include <filesystem>
#include <string>

namespace twinfold::detail {

/// An unused name in a folder. Whatever has it is removed when this ends, or by `remove_all`.
class temporary_name {
 public:
  explicit temporary_name(const std::filesystem::path& folder);
  temporary_name(const temporary_name&) = delete;
  temporary_name& operator=(const temporary_name&) = delete;
  ~temporary_name();

  const char* path() const { return path_.c_str(); }

  /// Safe in a signal handler.
  static void remove_all() noexcept;

 private:
  std::string path_;
  std::atomic<const char*>* listing_ = nullptr;
};

}  // namespace twinfold::detail

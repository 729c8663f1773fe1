#pragma once
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace twinfold {

/// Where bytes come from: a file, a pipe or memory. Nothing is opened until it is needed.
class source {
 public:
  /// A file or a named pipe. "-" is standard input.
  source(std::string path) : name_(std::move(path)) {}
  source(const char* path) : name_(path) {}
  source(const std::filesystem::path& path) : name_(path.string()) {}

  static source standard_input() { return "-"; }

  /// `data` must outlive the runs that read it. Messages call it `name`.
  static source memory(std::string_view data, std::string name = "<memory>") {
    source made(std::move(name));
    made.data_ = data;
    return made;
  }

  const std::string& name() const { return name_; }
  /// Set for a source in memory.
  const std::optional<std::string_view>& data() const { return data_; }

 private:
  std::string name_;
  std::optional<std::string_view> data_;
};

}  // namespace twinfold

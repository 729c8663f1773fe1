#pragma once
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace twinfold {
namespace detail {
class column_source;
}

/// Where records come from: a file, a pipe, memory, or a `frame`. Nothing is opened until it is
/// needed.
class source {
 public:
  /// A file or a named pipe. "-" is standard input.
  source(std::string path) : name_(std::move(path)) {}
  source(const char* path) : name_(path) {}
  source(const std::filesystem::path& path) : name_(path.string()) {}
  source(std::shared_ptr<detail::column_source> table, std::string name)
      : name_(std::move(name)), table_(std::move(table)) {}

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

  friend detail::column_source* column_source_of(const source& origin) {
    return origin.table_.get();
  }

 private:
  std::string name_;
  std::optional<std::string_view> data_;
  std::shared_ptr<detail::column_source> table_;
};

}  // namespace twinfold

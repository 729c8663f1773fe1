#pragma once
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace twinfold {

enum class format {
  csv,
  tsv,
  json,   ///< An array of objects.
  table,  ///< Aligned for a person to read.
  excel,  ///< CSV with a BOM, in which no text can start a formula.
  jsonl,  ///< An object on each line.
  markdown,
  parquet,
};

namespace detail {
class destination;
}

/// Where one table goes. Open it before a long run, so that a wrong path fails at once.
///
/// A file is replaced only by `commit`, so a failed run leaves the old one whole. Pipes and devices
/// are written directly. All calls throw output_error.
class output {
 public:
  /// "-" is standard output. Without `chosen`, the format follows the extension of `path`; failing
  /// that it is a table on a terminal, and CSV elsewhere. A further .gz or .zst compresses it. A
  /// path that ends in / is a folder, which gets a part from each rank. Throws usage_error for an
  /// extension like .xlsx, which promises what no format gives.
  explicit output(const std::string& path = "-", std::optional<twinfold::format> chosen = {});
  output(output&&) noexcept;
  output& operator=(output&&) noexcept;
  ~output();

  twinfold::format format() const { return format_; }
  bool is_terminal() const;

  void write(std::string_view text);
  void commit();

  friend detail::destination& destination_of(output& own) { return *own.destination_; }

 private:
  std::unique_ptr<detail::destination> destination_;
  twinfold::format format_;
};

/// Where the file system has no unnamed files, an output has a temporary name until `commit`. This
/// removes all such files, and is safe in the handler of a signal that ends the process.
void remove_unfinished_outputs() noexcept;

}  // namespace twinfold

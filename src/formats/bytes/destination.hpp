// What an `output` holds: a file or a folder of parts, and what its name says to write there.
#pragma once
#include <optional>
#include <string>

#include "formats/bytes/compress.hpp"
#include "formats/bytes/output_file.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::detail {

inline bool names_folder(std::string_view path) { return path.ends_with('/'); }

/// Its calls throw output_error.
class destination {
 public:
  /// As `output`'s.
  destination(const std::string& path, std::optional<twinfold::format> chosen);
  destination(const destination&) = delete;

  twinfold::format format() const { return format_; }
  /// In lower case, and before any that names a compression.
  const std::string& extension() const { return extension_; }
  /// Where the name promises another format than it gets.
  const std::string& warning() const { return warning_; }
  bool is_terminal() const { return file_ && file_->is_terminal(); }
  /// Whether its format was given, or follows from its name.
  bool has_chosen_format() const { return has_chosen_format_; }
  /// The cells of a line: from COLUMNS, or else from its terminal.
  std::optional<std::size_t> width() const;
  bool is_folder() const { return !folder_.empty(); }

  // These two are for before the first write.
  /// `threads` must last.
  void use(thread_pool& threads);
  /// For a folder, which otherwise has one part.
  void choose_part(std::size_t number, std::size_t count);

  void write(std::string_view text);
  /// Does all that can fail for want of space, and leaves any earlier file as it is.
  void finish();
  /// In a folder it also removes the parts that an earlier, longer result has left.
  void commit();

 private:
  output_file& file();
  std::string path_of_part(std::size_t number) const;

  twinfold::format format_;
  bool has_chosen_format_ = false;
  std::string extension_;
  std::string warning_;
  std::string folder_;
  std::string part_extension_;
  std::size_t part_count_ = 1;
  std::optional<output_file> file_;
  std::optional<compressor> compressor_;
  bool is_finished_ = false;
};

/// Throws usage_error unless it is for a chart or a table.
inline void check_can_plot(const destination& own) {
  const bool is_table = !own.has_chosen_format() || own.format() == format::table;
  if (own.is_folder() || (own.extension() == ".svg" ? own.has_chosen_format() : !is_table))
    throw usage_error("--plot cannot be written in that format",
                      "For a chart, give -o a name that ends in .svg. For bars beside a table, "
                      "leave -o and --format out.");
}

}  // namespace twinfold::detail

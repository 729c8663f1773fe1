#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::detail {

/// A column as a job's options give it, before there is a header to look it up in.
struct asked_column {
  enum class content { anything, numbers, dates };

  /// What its name or number may be. The first is the likeliest: `ts:month` may be a name itself.
  std::vector<std::string> spellings;
  content needs = content::anything;

  /// From 0, where it is given as the number of one of `width` columns.
  std::optional<std::size_t> numbered(std::size_t width) const;
  /// Its place among names that `fold_name` has folded.
  std::optional<std::size_t> find_in(std::span<const std::string> names) const;
};

/// What a job tells the reader before a file is opened.
struct table_hints {
  /// Evidence of where the header is, and whether there is one. Nothing where they are not known.
  std::optional<std::vector<asked_column>> columns = {};
  /// For a long footer of a stream. Empty for the system's.
  std::string temp_dir = {};
  /// The job looks for cells that start with a space, so that is not to be taken for padding.
  bool keeps_spaces = false;
  /// A JSON list is then the text `[...]` and an object `{...}`, where they would be errors.
  bool takes_nested = false;

  /// Whether any column is, or may yet be, asked for by name in a table of that width.
  bool may_use_names(std::size_t width) const;
  /// Whether some are asked for by name, and `cells` has all those names.
  bool are_named_in(std::span<const std::string> cells) const;

  void add(asked_column column) {
    if (!columns) columns.emplace();
    columns->push_back(std::move(column));
  }
  /// Adds a comma list of names or numbers, each of which may have a suffix after a colon.
  void add_list(std::string_view list, asked_column::content needs = {});
};

}  // namespace twinfold::detail

#pragma once
#include <optional>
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
};

/// What a job tells the reader before a file is opened.
struct table_hints {
  /// Evidence of where the header is, and whether there is one. Nothing where they are not known.
  std::optional<std::vector<asked_column>> columns = {};
  /// For a long footer of a stream. Empty for the system's.
  std::string temp_dir = {};

  void add(asked_column column) {
    if (!columns) columns.emplace();
    columns->push_back(std::move(column));
  }
  /// Adds a comma list of names or numbers, each of which may have a suffix after a colon.
  void add_list(std::string_view list, asked_column::content needs = {});
};

}  // namespace twinfold::detail

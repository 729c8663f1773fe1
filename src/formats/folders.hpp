// A folder stands for its data files, and a folder named like `year=2026` for a column that all
// files below it have, as in Hive.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/type.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::detail {

struct partition_column {
  /// Integers where all its values are written as such, and otherwise text.
  field described;
  /// False where it comes only from the paths as they were given, and not from inside a folder
  /// that was. It is then a column just for those who ask for it by name.
  bool is_listed = false;
};

struct file_list {
  std::vector<source> files;
  /// The listed ones come first.
  std::vector<partition_column> partitions = {};
};

/// Replaces each folder with its data files, in the order of their paths. Throws input_error.
file_list list_files(std::vector<source> sources);

struct partition_value {
  std::string text;  ///< Empty for a null.
  bool is_null = false;
};

/// Nothing where no folder of the file's path has that name.
std::optional<partition_value> partition_of(const source& file, std::string_view name);

}  // namespace twinfold::detail

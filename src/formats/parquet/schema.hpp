// A file's schema as flat columns with Arrow's types.
#pragma once
#include <vector>

#include "columns/type.hpp"
#include "formats/parquet/value_decoders.hpp"

namespace twinfold::parquet {

/// A leaf of the schema, named like `a.b`. A list or a map is one column, which cannot be read.
struct file_column {
  detail::field described;
  physical_form physical = {};
  bool is_uuid = false;
  std::size_t chunk = 0;  ///< Its place in each row group.
  /// The definition level of a value that is not null.
  std::uint32_t present_level = 0;
};

/// Throws `fault`.
std::vector<file_column> columns_of(const file_metadata& file);

}  // namespace twinfold::parquet

// Parquet has no time zones, durations or categories. Writers of data frames keep those in the
// footer, as a message of Arrow's IPC format in base64.
#pragma once
#include <span>
#include <string>

#include "columns/type.hpp"
#include "formats/parquet/flatbuffers.hpp"

namespace twinfold::parquet {

/// One field of such a schema, or none. All calls throw `fault`.
class arrow_field {
 public:
  /// Of the whole schema. `decoded` is filled, and must last.
  static arrow_field root_of(std::string_view encoded, std::string& decoded);

  /// None unless the one at `index` has that name.
  arrow_field child(std::size_t index, std::string_view name) const;
  /// Adds what Parquet's own type could not say.
  void refine(detail::field& column) const;

 private:
  arrow_field(flat_table table, int children) : table_(table), children_(children) {}

  flat_table table_;
  int children_;  // The field of `table_` that has them.
};

/// For columns that have no dictionary.
std::string encode_arrow_schema(std::span<const detail::field> columns);

}  // namespace twinfold::parquet

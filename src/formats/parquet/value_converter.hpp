// From a file's physical values to those that a job reads.
#pragma once
#include "columns/categories.hpp"
#include "columns/widening.hpp"
#include "formats/column_source.hpp"
#include "formats/parquet/schema.hpp"

namespace twinfold::parquet {

/// How the values of a requested column are to lie, in every file of its table.
struct column_target {
  column_target(const detail::field& column, detail::column_form form,
                const detail::categories* order);

  /// The column's type, at the width that spares the most copying.
  detail::column_type layout;
  /// Set where each value is to be its place among these.
  const detail::categories* places;
  /// Whether a dictionary's codes are handed on, or else looked up.
  bool keeps_codes = true;

  /// One value, for rows that are null to point at.
  detail::column_view placeholder() const;
};

/// What it returns lasts until its next call, and no longer than what it was given. The values have
/// no nulls among them. Both calls throw `fault`.
class value_converter {
 public:
  detail::column_view from_physical(const detail::column_view& values, std::size_t count,
                                    const file_column& column, const column_target& target);
  detail::column_view from_typed(const detail::column_view& values, std::size_t count,
                                 const detail::column_type& type, const column_target& target);

 private:
  detail::column_view from_big_endian(const detail::column_view& values, std::size_t count,
                                      const detail::column_type& type);
  detail::column_view from_int96(const detail::column_view& values, std::size_t count,
                                 const detail::column_type& type);
  detail::column_view from_uuids(const detail::column_view& values, std::size_t count);

  detail::byte_buffer typed_;
  detail::byte_buffer text_;
  detail::column_widener widener_;
  detail::byte_buffer places_;
};

}  // namespace twinfold::parquet

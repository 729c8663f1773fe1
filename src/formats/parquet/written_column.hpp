// How a column of Arrow's is stored in the Parquet that we write.
#pragma once
#include "columns/type.hpp"
#include "core/byte_buffer.hpp"
#include "formats/parquet/thrift.hpp"
#include "formats/parquet/value_decoders.hpp"

namespace twinfold::parquet {

class written_column {
 public:
  /// A dictionary's values are written in place of its codes.
  explicit written_column(detail::field column);

  /// With the nearest type that Parquet has, which has no seconds and no dates in milliseconds.
  const detail::field& described() const { return described_; }
  physical_form physical() const { return physical_; }
  thrift_writer schema_element() const;

  /// Appends a byte for each row, which is 1 unless it is null, and then the values in plain
  /// encoding, but with a byte for each flag.
  void append(const detail::column_view& column, std::size_t rows, detail::byte_buffer& out) const;
  /// Of the first of such values.
  std::size_t size_of(const char* values) const {
    return physical_.width != 0 ? physical_.width
                                : sizeof(std::uint32_t) + detail::load_as<std::uint32_t>(values);
  }

  /// The least and the greatest of such values, as statistics have them. Empty for a type or for
  /// values that get none.
  std::vector<std::string> bounds_of(std::string_view values) const;

 private:
  void append_value(const detail::column_view& column, std::size_t row,
                    detail::byte_buffer& out) const;

  detail::field described_;
  physical_form physical_;
  std::int64_t multiplier_ = 1;
  std::int64_t divisor_ = 1;
};

}  // namespace twinfold::parquet

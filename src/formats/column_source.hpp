// A table that is not text but typed columns, as a data frame or Parquet is.
#pragma once
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "columns/categories.hpp"
#include "columns/time_zones.hpp"
#include "columns/type.hpp"
#include "core/gpu_support.hpp"

namespace twinfold::detail {

enum class column_form {
  stored,
  number,      ///< As stored, but text is read as numbers, as are decimals of over 38 digits.
  text,        ///< Any other type is written as a person would.
  local_time,  ///< A timestamp, as the clocks of its zone show it.
  place,       ///< A dictionary's values, as their places among its `categories`.
};

struct column_request {
  std::size_t column;
  column_form form;

  bool operator==(const column_request&) const = default;
};

/// Neighbouring rows, which any thread can read.
struct column_chunk {
  std::size_t rows = 0;
  /// One for each request. All are as stored, but for places.
  std::vector<column_view> columns = {};
  std::shared_ptr<const void> owner = {};
  /// Set for a chunk in a GPU's memory. It gives a copy on the host.
  std::function<column_chunk()> to_host = {};
  bool has_checked_codes = false;  ///< All are known to be in their dictionaries.
};

/// One pass over a table. One thread calls it at a time.
class column_scan {
 public:
  virtual ~column_scan() = default;
  /// Nothing at the end. Throws input_error.
  virtual std::optional<column_chunk> next() = 0;
};

class column_source {
 public:
  struct row_place {
    std::string source;  ///< Empty for a table of one source.
    std::uint64_t row;
  };

  virtual ~column_source() = default;

  virtual const std::vector<std::string>& names() const = 0;
  /// A source may put off all work on a column until this is asked. Throws input_error.
  virtual const field& field_at(std::size_t column) = 0;
  virtual std::optional<std::uint64_t> rows() const = 0;
  virtual row_place locate(std::uint64_t row) const { return {{}, row}; }
  virtual std::optional<gpu::array_place> on_gpu() const { return {}; }
  virtual zone_rules zones() const { return {}; }

  /// Of a dictionary column. It has some at once, and gains the rest in a scan or else in
  /// `complete_categories`. An ordered column has all that a scan has met.
  virtual std::shared_ptr<const categories> categories_of(std::size_t column) = 0;
  virtual void complete_categories() {}
};

/// One whose rows come in chunks that need no decoding.
class chunked_source : public column_source {
 public:
  /// The columns are brought to the host, unless they `may_stay_on_gpu`.
  virtual std::unique_ptr<column_scan> scan(std::vector<column_request> requests,
                                            bool may_stay_on_gpu) = 0;
};

/// What a source knows of some rows of a column without reading them.
struct column_bounds {
  /// Two rows: no value is less than the first, or greater than the second.
  std::optional<column_view> extremes = {};
  bool may_have_nulls = true;
  bool may_have_values = true;
};

/// Throws input_error where a column of the source `name` cannot have that form.
void check_form(const field& column, column_form form, const std::string& name);

/// Whether the host has to work a column out from the one that is stored.
inline bool needs_cast(column_request request, const column_type& type) {
  if (request.form == column_form::number) return type.precision > wide_digits;
  return request.form == column_form::local_time ||
         (request.form == column_form::text && !type.is_text());
}

}  // namespace twinfold::detail

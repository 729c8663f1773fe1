#pragma once
#include <memory>

#include "bindings.hpp"
#include "query/arrow_result.hpp"
#include "twinfold/io/output.hpp"

namespace twinfold::python {

class shared_table {
 public:
  explicit shared_table(detail::arrow_result result);

  /// It may be on a GPU.
  const arrow::table& rows() const { return *rows_; }
  std::optional<gpu::array_place> place() const { return place_; }
  /// The first call copies a table that is on a GPU. It needs the GIL.
  const std::shared_ptr<const arrow::table>& on_host();

 private:
  std::shared_ptr<const arrow::table> rows_;
  std::shared_ptr<const arrow::table> on_host_;
  std::optional<gpu::array_place> place_;
};

/// By Python's own zones. It takes the GIL.
int zone_offset(const std::string& zone, std::int64_t seconds);

std::optional<format> format_in(const keywords& given);

}  // namespace twinfold::python

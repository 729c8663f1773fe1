#pragma once
#include "query/report_body.hpp"

namespace twinfold::detail {

/// Of this rank's parts.
struct written_rows {
  std::uint64_t count = 0;
  bool are_utf8 = true;
};

/// Formats the parts in parallel, and gives them to rank 0's `writer` in order.
written_rows write_parts(const table_parts& parts, table_writer& writer, const run_scope& scope);

}  // namespace twinfold::detail

#pragma once
#include "formats/table_writer.hpp"
#include "query/finish/report_body.hpp"

namespace twinfold::detail {

/// Of this rank's parts.
struct written_rows {
  std::uint64_t count = 0;
  bool are_utf8 = true;
};

/// Formats the parts in parallel, and gives them to rank 0's `writer` in order.
written_rows write_parts(const report_body& body, table_writer& writer);

}  // namespace twinfold::detail

#pragma once
#include "formats/result_writer.hpp"
#include "query/finish/report_body.hpp"

namespace twinfold::detail {

/// Of this rank's parts.
struct written_rows {
  std::uint64_t count = 0;
  encoding_notes notes = {};
};

/// Encodes this rank's parts in parallel, and gives them to its own `writer` in order.
written_rows write_own_parts(const report_body& body, result_writer& writer);

/// The same with the parts of all ranks, for rank 0's `writer`.
written_rows write_all_parts(const report_body& body, result_writer& writer);

}  // namespace twinfold::detail

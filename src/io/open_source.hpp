#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/byte_source.hpp"
#include "io/layout.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::detail {

/// A source whose start has been read, so that its records can be shared out.
struct open_source {
  std::shared_ptr<byte_source> bytes;
  record_layout layout = {};
  std::vector<std::string> columns = {};  ///< All of a table's; none where it has no row.
  bool has_header = false;
  std::uint64_t data_start = 0;
  std::uint64_t first_line = 1;  ///< The line at `data_start`.
  std::uint64_t bare_rows = 0;   ///< Skipped before `data_start`.
};

/// Steps over a BOM, and refuses what is plainly not text.
open_source open_text(std::shared_ptr<byte_source> bytes, record_kind kind);

/// Also settles the dialect and reads the header. Leaves `layout.selected` to the caller.
/// The delimiter of `earlier`, a file of the same input, is kept where it gives as many fields.
open_source open_table(std::shared_ptr<byte_source> bytes, const table_options& options,
                       const record_layout* earlier = nullptr);

}  // namespace twinfold::detail

#pragma once
#include "formats/arrow/table.hpp"
#include "formats/result_writer.hpp"

namespace twinfold::arrow {

/// Writes up to `most_rows` of a table on the host, as the command would.
void write_table(const table& rows, format chosen, std::size_t most_rows,
                 const detail::zone_rules& zones, const detail::result_writer::sink& output);

}  // namespace twinfold::arrow

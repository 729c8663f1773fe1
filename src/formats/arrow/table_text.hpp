#pragma once
#include "columns/time_zones.hpp"
#include "formats/arrow/table.hpp"
#include "formats/table_writer.hpp"

namespace twinfold::arrow {

/// Writes the first `most_rows` as the command would write them.
void write_text(const table& rows, format chosen, std::size_t most_rows,
                const detail::zone_rules& zones, const detail::table_writer::sink& output);

}  // namespace twinfold::arrow

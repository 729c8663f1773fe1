#pragma once
#include "arrow/moments.hpp"
#include "arrow/table.hpp"
#include "io/table_writer.hpp"

namespace twinfold::arrow {

/// Writes the first `most_rows` as the command would write them.
void write_text(const table& rows, format chosen, std::size_t most_rows, const zone_rules& zones,
                const detail::table_writer::sink& output);

}  // namespace twinfold::arrow

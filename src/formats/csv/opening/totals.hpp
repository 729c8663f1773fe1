// Finds rows of totals, which would double a sum. They are never left out, only warned of.
#pragma once
#include <cstdint>
#include <string_view>

#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

/// Whether `cell` is a word like "Total", or a few words that start or end with one.
bool mentions_totals(std::string_view cell);

/// Looks at the sample.
void warn_of_totals_at_start(const open_source& table);

/// Looks at the last `rows`, which start on `line`.
void warn_of_totals_at_end(const open_source& table, std::string_view rows, std::uint64_t line);

}  // namespace twinfold::detail

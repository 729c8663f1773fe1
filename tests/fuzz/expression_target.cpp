// The target for expressions, from their text to their values.
#include "fuzz/target.hpp"

namespace fuzz {
namespace {

constexpr std::string_view sample_table =
    "k,n,x,d,t,s\n"
    "a,1,0.5,2026-01-31,2026-01-31T14:05:00,Oslo\n"
    "b,-7,12.25,2024-02-29,2026-03-29T01:30:00,\"a,b\"\n"
    "a,,1e-3,,,\n"
    "b,9223372036854775807,-3,0001-01-01,9999-12-31T23:59:59,Zürich\n"
    "c,0,123456789012345678901234567890.5,1970-01-01,1969-12-31T23:59:59.5,%_\n";

std::string answer(const twinfold::group_options& options, std::size_t chunk_size) {
  return grouped(sample_table, options, in_chunks_of(chunk_size));
}

}  // namespace

std::string check_expression(settings chosen, const std::string& text) {
  using enum twinfold::aggregate_kind;
  twinfold::group_options options{.by = {"k"}};
  switch (chosen.below(6)) {
    case 0: options.by = {text}; break;
    case 1: options.where = {text}; break;
    case 2: options.aggregates = {{expression, "y = " + text}}; break;
    case 3: options.having = {text}; break;
    case 4: options.aggregates = {{sum, text}}; break;
    default: options.let = {"y = " + text}, options.aggregates = {{max, "y"}};
  }
  if (chosen.flag()) options.timezone = "Europe/Berlin";
  // A batch of one row takes the narrow loops wherever its own numbers are small.
  const std::string whole = answer(options, 4096), by_row = answer(options, 1);
  return whole == by_row ? "" : "row by row it gives " + by_row + "\nbut whole " + whole;
}

}  // namespace fuzz
